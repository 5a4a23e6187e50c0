//! GET requests that follow redirects, without ever giving up TLS or passing a token on.

use anyhow::{Context, Result, bail, ensure};
use tenon_os::http::{Allowed, Client, Request, Response};
use url::{Host, Url};

const MAX_REDIRECTS: usize = 10;
const IDLE_TIMEOUT_MS: u64 = 30_000;

pub struct Downloader {
    client: Client,
    /// Only a download that the user aimed at this machine may go without TLS.
    is_local: bool,
}

pub struct Reply(Response);

impl Downloader {
    pub fn starting_at(url: &Url) -> Self {
        Self { client: Client::default(), is_local: url.scheme() == "http" && is_loopback(url) }
    }

    /// `headers` go to the origin of `first` alone.
    pub async fn get(&self, first: &Url, headers: &[(&str, &str)]) -> Result<Reply> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let origin = url.origin().ascii_serialization();
            ensure!(
                url.scheme() == "https" || (self.is_local && is_loopback(&url)),
                "{origin} is not HTTPS, so anyone on the way could replace the plugin; use an https:// URL"
            );
            let headers = headers.iter().filter(|_| url.origin() == first.origin());
            let request = Request {
                method: "GET".to_owned(),
                url: url.to_string(),
                headers: headers.map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
                idle_timeout_ms: IDLE_TIMEOUT_MS,
            };
            let reply =
                Reply(self.client.send(&[Allowed { origin, secret: None }], request, Vec::new()).await?);
            match (reply.status(), reply.header("location")) {
                (301..=303 | 307 | 308, Some(next)) => {
                    url = url.join(next).context("a redirect is malformed")?
                }
                _ => return Ok(reply),
            }
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.0.status
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The body of a success.
    pub async fn body(mut self, limit: u64) -> Result<Vec<u8>> {
        match self.status() {
            200 => {}
            404 => bail!("there is nothing there (HTTP 404); check the spelling"),
            status @ (401 | 403) => bail!(
                "it is private or does not exist (HTTP {status}); Tenon does not log in, so download \
                 a private component yourself and add the file"
            ),
            status => bail!("the server answered HTTP {status}"),
        }
        let announced = self.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        let mut body = Vec::new();
        while announced.max(body.len() as u64) <= limit {
            match self.0.read().await? {
                bytes if bytes.is_empty() => return Ok(body),
                bytes => body.extend(bytes),
            }
        }
        bail!("it is larger than the limit of {} MB", limit >> 20)
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
