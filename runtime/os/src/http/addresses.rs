//! Keeps a public name from leading into this machine or its network.
//!
//! Whoever owns a granted name chooses its addresses, and can change them after the grant. The
//! check is the connection's own lookup, so there is no second answer to differ from the first.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use futures::future::BoxFuture;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Nobody can register a name under these, so only the user's own network answers for them.
const LOCAL_SUFFIXES: [&str; 6] = [".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa"];

pub(super) type Lookup = dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>> + Send + Sync;

/// Over HTTPS the certificate does this job: no local server holds one for a stranger's name.
pub(super) fn must_be_public(url: &Url) -> bool {
    url.scheme() == "http" && url.domain().is_some() && may_be_public(url)
}

/// All that can be told without a lookup. A connection to an address makes none.
pub(super) fn may_be_public(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            name.contains('.') && !LOCAL_SUFFIXES.iter().any(|end| name.ends_with(end))
        }
        Some(Host::Ipv4(address)) => is_public(address.into()),
        Some(Host::Ipv6(address)) => is_public(address.into()),
        None => false,
    }
}

/// Resolves names to public addresses alone.
#[derive(Clone)]
pub(super) struct PublicOnly {
    pub lookup: Arc<Lookup>,
    /// The user chose it, wherever it is.
    pub proxy: Option<String>,
}

impl Default for PublicOnly {
    fn default() -> Self {
        let lookup = |name: String| -> BoxFuture<'static, _> {
            Box::pin(async move { Ok(tokio::net::lookup_host((name, 0)).await?.collect()) })
        };
        Self { lookup: Arc::new(lookup), proxy: None }
    }
}

impl PublicOnly {
    /// A proxy makes a lookup of its own, so behind one this is all that can be checked. A name that only
    /// the proxy can resolve passes. The proxy's own name never does, as connections exempt it.
    pub async fn check_for_proxy(&self, name: &str) -> Result<(), &'static str> {
        if self.proxy.as_ref().is_some_and(|proxy| proxy.eq_ignore_ascii_case(name)) {
            return Err("it is your proxy");
        }
        let found = (self.lookup)(name.to_owned()).await.unwrap_or_default();
        match found.iter().all(|address| is_public(address.ip())) {
            true => Ok(()),
            false => Err("its name leads to a private address"),
        }
    }

    /// `setting` is a proxy's URL, with or without its scheme.
    pub fn except_proxy(&self, setting: Option<&str>) -> Self {
        let address = setting.map(|url| url.split_once("://").map_or(url, |(_, address)| address));
        let url = address.and_then(|address| Url::parse(&format!("http://{address}")).ok());
        Self { proxy: url.and_then(|url| url.host_str().map(str::to_owned)), ..self.clone() }
    }
}

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        let is_proxy = self.proxy.as_ref().is_some_and(|proxy| proxy.eq_ignore_ascii_case(name.as_str()));
        let found = (self.lookup)(name.as_str().to_owned());
        Box::pin(async move {
            let found = found.await?;
            match found.iter().find(|address| !is_proxy && !is_public(address.ip())) {
                Some(private) => Err(NotPublic(private.ip()).into()),
                None => Ok(Box::new(found.into_iter()) as Addrs),
            }
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "its name leads to the private address {0}; if that is meant, grant the address itself or its https origin"
)]
pub(super) struct NotPublic(IpAddr);

/// After IANA's registries of special-purpose addresses.
pub(super) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_reserved = matches!(
                address.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18..20, ..]
            );
            !(is_reserved
                || address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_documentation())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, ..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}
