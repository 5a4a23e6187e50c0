//! A certificate authority, TLS servers, a proxy and a slow link, all on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::Model;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// Serves `model` over TLS with a certificate for `host`, and returns the URL.
    #[allow(deprecated, reason = "it is the provider that the binary uses")]
    pub fn serve(&self, host: &str, model: &Model) -> String {
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, &self.0).unwrap();
        let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(
                vec![certificate.der().clone()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            );
        let (config, answer) = (Arc::new(config.unwrap()), model.responder());
        let port = listen(move |socket| {
            answer(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket))
        });
        format!("https://{host}:{port}")
    }
}

pub struct Proxy {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// Tunnels to these `host:port`s, and refuses the rest.
    pub fn start(allowed: &[&str]) -> Self {
        let allowed: Vec<_> = allowed.iter().map(ToString::to_string).collect();
        let heads = Arc::<Mutex<Vec<String>>>::default();
        let seen = heads.clone();
        let port = listen(move |mut client| {
            let (mut reader, mut head) = (BufReader::new(client.try_clone()?), String::new());
            while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head)? > 0 {}
            seen.lock().unwrap().push(head.clone());
            if !allowed.iter().any(|allowed| allowed == target(&head)) {
                return client.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n");
            }
            let mut server = TcpStream::connect(target(&head).replace("localhost", "127.0.0.1"))?;
            let mut replies = server.try_clone()?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            thread::spawn(move || io::copy(&mut replies, &mut client).ok());
            io::copy(&mut reader, &mut server)?;
            server.shutdown(Shutdown::Both)
        });
        Self { port, heads }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// All that it was told in the clear.
    pub fn heads(&self) -> String {
        self.heads.lock().unwrap().concat()
    }

    /// Where it was asked to tunnel to, sorted and each once.
    pub fn targets(&self) -> Vec<String> {
        let heads = self.heads.lock().unwrap();
        heads
            .iter()
            .map(|head| target(head).to_owned())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

/// Serves `model` a few bytes at a time, with a pause after each piece, and returns the URL.
pub fn trickle(model: &Model, longest_piece: usize, pause: Duration) -> String {
    let answer = model.responder();
    let port = listen(move |socket| {
        socket.set_nodelay(true)?;
        answer(Trickle { socket, longest_piece, pause, pieces: 0 })
    });
    format!("http://127.0.0.1:{port}")
}

struct Trickle {
    socket: TcpStream,
    longest_piece: usize,
    pause: Duration,
    pieces: usize,
}

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.read(buffer)
    }
}

impl Write for Trickle {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pieces += 1;
        thread::sleep(self.pause);
        self.socket.write(&bytes[..bytes.len().min(1 + self.pieces % self.longest_piece)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}

fn target(head: &str) -> &str {
    head.split(' ').nth(1).unwrap_or_default()
}

/// Returns the port. A client may hang up at any point, and its test says whether it should have.
fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> u16 {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(socket).ok());
        }
    });
    port
}
