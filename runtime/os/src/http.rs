//! HTTP to granted origins, with secrets that the caller never sees.

mod addresses;
mod grant;
mod response;
#[cfg(test)]
mod tests;
mod transport;

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Body, Method};

pub use self::grant::{Allowed, PUBLIC, Secret, check, origin_of, resolve};
use self::grant::{Credential, Pass};
pub use self::response::Response;
use self::transport::{Peer, Pools};
use crate::{Error, Result};

/// These decide where a request goes and where it ends, so the host alone sets them.
const RESERVED_HEADERS: [&str; 6] =
    ["host", "content-length", "transfer-encoding", "connection", "upgrade", "proxy-authorization"];

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// The longest silence to wait through, before or during the response.
    pub idle_timeout_ms: u64,
}

/// Keeps connections alive between requests. It costs nothing until the first one.
#[derive(Default)]
pub struct Client {
    pools: Pools,
}

impl Client {
    /// Returns once the response's head has arrived. A redirect is returned, not followed.
    pub async fn send(&self, allowed: &[Allowed], request: Request, body: Vec<Bytes>) -> Result<Response> {
        let (url, pass) = grant::admit(allowed, &request.url)?;
        self.send_admitted(url, pass, request, body).await
    }

    async fn send_admitted(
        &self,
        url: url::Url,
        pass: Pass,
        request: Request,
        body: Vec<Bytes>,
    ) -> Result<Response> {
        let credential = match &pass {
            Pass::Named(credential) => credential.as_ref(),
            Pass::Public => None,
        };
        let peer = Peer::new(&url, Duration::from_millis(request.idle_timeout_ms));
        let mut outgoing = reqwest::Request::new(method(&request.method)?, url);
        *outgoing.headers_mut() = headers(&request.headers, credential)?;

        let length: usize = body.iter().map(Bytes::len).sum();
        if length > 0 || ![Method::GET, Method::HEAD].contains(outgoing.method()) {
            outgoing.headers_mut().insert(CONTENT_LENGTH, length.into());
            let parts = body.into_iter().filter(|part| !part.is_empty()).map(Ok::<_, Infallible>);
            *outgoing.body_mut() = Some(Body::wrap_stream(futures::stream::iter(parts)));
        }

        let url = outgoing.url();
        let pool = match pass {
            Pass::Public => self.pools.for_stranger(url).await?,
            Pass::Named(None) if addresses::must_be_public(url) => self.pools.public_only(url).await?,
            // Only the user binds a secret, so that origin is theirs, as a company's gateway is.
            Pass::Named(_) => self.pools.for_url(url).await?,
        };
        let incoming = peer.wait_for(pool.execute(outgoing)).await?;
        Ok(Response::new(incoming, peer, credential).await)
    }
}

fn method(name: &str) -> Result<Method> {
    match Method::from_bytes(name.to_ascii_uppercase().as_bytes()) {
        // One would echo the secret; the other would tunnel past the grant.
        Ok(Method::TRACE | Method::CONNECT) => Err(invalid(format!("the method {name} is not allowed"))),
        Ok(method) => Ok(method),
        Err(_) => Err(invalid(format!("{name:?} is not an HTTP method"))),
    }
}

fn headers(given: &[(String, String)], credential: Option<&Credential>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::with_capacity(8);
    for (name, value) in given {
        let name = header_name(name)?;
        if RESERVED_HEADERS.contains(&name.as_str()) || credential.is_some_and(|bound| bound.header == name) {
            return Err(invalid(format!("the host sets the header {name}; leave it out")));
        }
        let value = HeaderValue::from_str(value)
            .map_err(|_| invalid(format!("the header {name} holds a control character")))?;
        headers.try_append(name, value).map_err(|_| invalid("the request has too many headers"))?;
    }
    if let Some(credential) = credential {
        headers.insert(&credential.header, credential.value.clone());
    }
    Ok(headers)
}

fn header_name(name: &str) -> Result<HeaderName> {
    name.parse().map_err(|_| invalid(format!("{name:?} is not a header name")))
}

fn invalid(message: impl ToString) -> Error {
    Error::failed("INVALID_REQUEST", message)
}
