//! Connections, and plain words for the ways in which they fail.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use tokio::sync::OnceCell;
use url::Url;

use super::addresses::{NotPublic, PublicOnly};
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Loading the system's root certificates takes longer than the rest of start-up, so plain HTTP
/// has a pool of its own that does without them.
#[derive(Default)]
pub(super) struct Pools {
    plain: OnceCell<reqwest::Client>,
    secure: OnceCell<reqwest::Client>,
    public: OnceCell<reqwest::Client>,
    public_secure: OnceCell<reqwest::Client>,
    pub resolver: PublicOnly,
}

impl Pools {
    /// For a name that must not lead to a private address.
    pub async fn public_only(&self, url: &Url) -> Result<&reqwest::Client> {
        let pool = if url.scheme() == "http" { &self.public } else { &self.public_secure };
        let create = || {
            let builder = builder().dns_resolver(self.resolver_for(url));
            create(builder, needs_certificates(url))
        };
        pool.get_or_try_init(create).await
    }

    /// As `public_only`, for a URL that nobody has granted by name.
    pub async fn for_stranger(&self, url: &Url) -> Result<&reqwest::Client> {
        let resolver = self.resolver_for(url);
        if let Some(name) = url.domain().filter(|_| resolver.proxy.is_some()) {
            let refusal = |why| format!("may not reach {}: {why}", url.origin().ascii_serialization());
            resolver.check_for_proxy(name).await.map_err(|why| Error::Denied(refusal(why)))?;
        }
        self.public_only(url).await
    }

    pub async fn for_url(&self, url: &Url) -> Result<&reqwest::Client> {
        let is_secure = needs_certificates(url);
        let pool = if is_secure { &self.secure } else { &self.plain };
        pool.get_or_try_init(|| create(builder(), is_secure)).await
    }

    fn resolver_for(&self, url: &Url) -> PublicOnly {
        self.resolver.except_proxy(proxy_setting(url.scheme()).map(|(_, to)| to).as_deref())
    }
}

fn needs_certificates(url: &Url) -> bool {
    url.scheme() != "http" || proxy_setting(url.scheme()).is_some_and(|(_, to)| to.starts_with("https:"))
}

async fn create(builder: reqwest::ClientBuilder, with_certificates: bool) -> Result<reqwest::Client> {
    if !with_certificates {
        return build(builder.tls_certs_only([]));
    }
    let loading = tokio::task::spawn_blocking(|| build(builder));
    loading.await.map_err(|error| Error::Unavailable(format!("cannot set up HTTPS: {error}")))?
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
fn builder() -> reqwest::ClientBuilder {
    // This fails only if a provider is installed already, and that one serves as well.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("tenon/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_nodelay(true)
}

fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    builder.build().map_err(|error| {
        let cause = root_cause(&error);
        let fix = match std::env::var("SSL_CERT_FILE") {
            Ok(file) => format!("SSL_CERT_FILE names {file}, which must hold certificates as PEM"),
            Err(_) => "install the system's CA certificates, or name a bundle in SSL_CERT_FILE".to_owned(),
        };
        Error::failed("CERTIFICATE", format!("cannot set up HTTPS: {cause}; {fix}"))
    })
}

/// The name and value of the variable that sets a proxy for this scheme.
fn proxy_setting(scheme: &str) -> Option<(String, String)> {
    let names = [format!("{scheme}_proxy"), "all_proxy".to_owned()];
    names.into_iter().flat_map(|name| [name.to_uppercase(), name]).find_map(|name| {
        let value = std::env::var(&name).ok().filter(|value| !value.is_empty())?;
        Some((name, value))
    })
}

/// The other end of one exchange. Errors name its origin alone, as a query may be confidential.
pub(super) struct Peer {
    origin: String,
    patience: Duration,
}

impl Peer {
    pub fn new(url: &Url, patience: Duration) -> Self {
        Self { origin: url.origin().ascii_serialization(), patience }
    }

    pub async fn wait_for<T>(&self, work: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        let Ok(done) = tokio::time::timeout(self.patience, work).await else {
            return Err(Error::failed(
                "TIMEOUT",
                format!("{} sent nothing for {:?}", self.origin, self.patience),
            ));
        };
        done.map_err(|error| self.explain(error))
    }

    pub fn explain(&self, error: reqwest::Error) -> Error {
        let error = error.without_url();
        let (origin, cause) = (&self.origin, root_cause(&error));
        if cause.is::<NotPublic>() {
            return Error::Denied(format!("may not reach {origin}: {cause}"));
        }
        if !error.is_connect() {
            return Error::failed("TRANSPORT", format!("the connection to {origin} broke: {cause}"));
        }
        let refused = cause.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::ConnectionRefused);
        let (code, why) = match cause.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(flaw)) => (
                "CERTIFICATE",
                format!("its certificate is not trusted ({flaw}); to trust a private CA, set SSL_CERT_FILE"),
            ),
            Some(other) => ("UNREACHABLE", format!("the TLS handshake failed ({other})")),
            None if refused => ("UNREACHABLE", "connection refused".to_owned()),
            None if error.is_dns() => ("UNREACHABLE", format!("the DNS lookup failed ({cause})")),
            None if error.is_timeout() => ("UNREACHABLE", format!("no answer within {CONNECT_TIMEOUT:?}")),
            None => ("UNREACHABLE", cause.to_string()),
        };
        let proxy = origin.split(':').next().and_then(proxy_setting);
        let note = proxy.map(|(name, _)| format!(" ({name} is set)")).unwrap_or_default();
        Error::failed(code, format!("cannot connect to {origin}{note}: {why}"))
    }
}

fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // The `source` of an I/O error skips the error that it wraps.
    let wrapped = error.downcast_ref().and_then(io::Error::get_ref).map(|inner| inner as &dyn StdError);
    wrapped.or_else(|| error.source()).map_or(error, root_cause)
}
