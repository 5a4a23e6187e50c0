//! A listening socket that speaks HTTP/1.1, and hands each request over to be answered.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Error, Result};

const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// For a request's head, and again for its body.
const PATIENCE: Duration = Duration::from_secs(60);
/// Accepting fails at once while the process has no descriptor to spare.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);
const DESKTOP_OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

type Reply = Response<Full<Bytes>>;

/// Dropping it closes the socket and its connections.
pub struct Listener {
    address: SocketAddr,
    exchanges: tokio::sync::Mutex<mpsc::Receiver<Exchange>>,
    _open: DropGuard,
}

pub struct Exchange {
    pub head: http::request::Parts,
    /// Fires once it is answered, or the client has gone.
    pub closed: CancellationToken,
    body: Mutex<Option<Incoming>>,
    reply: Mutex<Option<oneshot::Sender<Reply>>>,
}

impl Listener {
    pub fn bind(host: &str, port: u16) -> Result<Self> {
        let ip: IpAddr = host
            .parse()
            .map_err(|_| Error::failed("INVALID_ADDRESS", format!("{host:?} is not an IP address")))?;
        let bind = || {
            let socket = std::net::TcpListener::bind((ip, port))?;
            socket.set_nonblocking(true)?;
            std::io::Result::Ok((socket.local_addr()?, TcpListener::from_std(socket)?))
        };
        let (address, socket) = bind().map_err(|error| {
            let code = if error.kind() == ErrorKind::AddrInUse { "ADDRESS_IN_USE" } else { "IO" };
            Error::failed(code, format!("cannot listen on {}: {error}", SocketAddr::new(ip, port)))
        })?;
        let (open, (sender, exchanges)) = (CancellationToken::new(), mpsc::channel(1));
        tokio::spawn(open.clone().run_until_cancelled_owned(accept(socket, sender, open.clone())));
        Ok(Self { address, exchanges: exchanges.into(), _open: open.drop_guard() })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub async fn next(&self) -> Result<Exchange> {
        self.exchanges.lock().await.recv().await.ok_or(Error::Cancelled)
    }

    pub fn open_in_browser(&self, path: &str) -> Result<()> {
        let path = path.parse::<http::uri::PathAndQuery>().ok().filter(|path| path.as_str().starts_with('/'));
        let path = path.ok_or_else(|| Error::failed("INVALID_ADDRESS", "the path must start with `/`"))?;
        let mut address = self.address;
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let program =
            std::env::var_os("BROWSER").filter(|it| !it.is_empty()).unwrap_or(DESKTOP_OPENER.into());
        let mut command = tokio::process::Command::new(&program);
        // In a group of its own, so that Ctrl-C here does not close the browser.
        command.arg(format!("http://{address}{path}")).process_group(0);
        let started = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        started
            .map(drop)
            .map_err(|error| Error::failed("IO", format!("cannot run {}: {error}", program.display())))
    }
}

async fn accept(socket: TcpListener, exchanges: mpsc::Sender<Exchange>, open: CancellationToken) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(seat) = room.clone().acquire_owned().await {
        let Ok((stream, _)) = socket.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            continue;
        };
        let conversation = open.clone().run_until_cancelled_owned(converse(stream, exchanges.clone()));
        tokio::spawn(async move {
            conversation.await;
            drop(seat);
        });
    }
}

/// A connection that fails concerns only its client.
async fn converse(stream: TcpStream, exchanges: mpsc::Sender<Exchange>) {
    stream.set_nodelay(true).ok();
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(MAX_HEAD_BYTES);
    let service = service_fn(move |request| hand_over(request, exchanges.clone()));
    protocol.serve_connection(TokioIo::new(stream), service).await.ok();
}

async fn hand_over(
    request: Request<Incoming>,
    exchanges: mpsc::Sender<Exchange>,
) -> std::result::Result<Reply, Infallible> {
    let ((head, body), (reply, replied)) = (request.into_parts(), oneshot::channel());
    let closed = CancellationToken::new();
    let _closes = closed.clone().drop_guard();
    exchanges.send(Exchange { head, closed, body: Some(body).into(), reply: Some(reply).into() }).await.ok();
    Ok(replied.await.unwrap_or_else(|_| {
        let mut failure = Reply::default();
        *failure.status_mut() = StatusCode::INTERNAL_SERVER_ERROR;
        failure
    }))
}

impl Exchange {
    pub async fn body(&self, limit_bytes: usize) -> Result<Vec<u8>> {
        let body =
            self.body.lock().take().ok_or_else(|| Error::failed("CLOSED", "the body was read before"))?;
        match tokio::time::timeout(PATIENCE, Limited::new(body, limit_bytes).collect()).await {
            Ok(Ok(body)) => Ok(body.to_bytes().into()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                Err(Error::failed("TOO_LARGE", format!("a request may have {limit_bytes} bytes")))
            }
            Ok(Err(error)) => Err(Error::failed("CLOSED", error)),
            Err(_) => Err(Error::failed("CLOSED", "the request took too long to arrive")),
        }
    }

    pub fn respond(&self, status: u16, headers: Vec<(String, String)>, body: Vec<u8>) -> Result<()> {
        let head = Response::builder().status(status);
        let response = headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
        let response =
            response.body(body.into()).map_err(|error| Error::failed("INVALID_RESPONSE", error))?;
        if let Some(reply) = self.reply.lock().take() {
            reply.send(response).ok();
        }
        Ok(())
    }
}
