//! `wasi:http`, through the host's own client and the row's `http` grant.

use std::sync::Arc;

use bytes::Bytes;
use futures::stream;
use http_body::Frame;
use http_body_util::{BodyExt, Limited, StreamBody};
use tenon_os::http::{Allowed, Request};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::wasi::Authority;
use crate::host;
use crate::shared::Core;

const IDLE_TIMEOUT_MS: u64 = 60_000;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Authority {
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let admitted = host::admit_request(&self.fiber, &self.core.home, &request.uri().to_string());
        let admitted = admitted.inspect_err(|denial| self.note(denial)).map_err(|_| Error::HttpRequestDenied);
        let (core, limit) = (self.core.clone(), self.fiber.message_limit());
        let patience = options.and_then(|it| it.first_byte_timeout.max(it.between_bytes_timeout));
        let patience = patience.map_or(IDLE_TIMEOUT_MS, |it| it.as_millis() as u64);
        Box::new(async move {
            let response = send(core, admitted?, request, limit, patience).await?;
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }
}

async fn send(
    core: Arc<Core>,
    allowed: Vec<Allowed>,
    request: http::Request<WasiBody>,
    limit: usize,
    idle_timeout_ms: u64,
) -> Result<http::Response<WasiBody>, Error> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, limit).collect().await.map_err(|_| Error::HttpRequestBodySize(None))?;
    let headers = (head.headers.iter().filter(|(name, _)| *name != http::header::CONTENT_LENGTH))
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
        .collect();
    let request =
        Request { method: head.method.to_string(), url: head.uri.to_string(), headers, idle_timeout_ms };
    let incoming = core.http.send(&allowed, request, vec![body.to_bytes()]).await.map_err(internal)?;

    let mut response = http::Response::builder().status(incoming.status);
    for (name, value) in &incoming.headers {
        response = response.header(name, value);
    }
    let frames = stream::try_unfold(incoming, async |mut incoming| {
        let bytes = incoming.read().await.map_err(internal)?;
        Ok((!bytes.is_empty()).then(|| (Frame::data(Bytes::from(bytes)), incoming)))
    });
    response.body(StreamBody::new(frames).boxed_unsync()).map_err(internal)
}

/// The one code that has room for the client's own words.
fn internal(error: impl ToString) -> Error {
    Error::InternalError(Some(error.to_string()))
}
