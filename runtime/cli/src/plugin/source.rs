//! Where a component comes from: a file, a URL or an OCI registry.

mod download;
mod oci;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use url::Url;

use self::download::Downloader;
use self::oci::Reference;

const MAX_BYTES: u64 = tenon_kernel::MAX_COMPONENT_MB << 20;
/// Stands for a URL's query, which may be a credential.
const HIDDEN_QUERY: &str = "?...";

pub enum Source {
    File(PathBuf),
    Url(Url),
    Oci(Reference),
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
        let Some((scheme, rest)) = text.split_once("://") else {
            return Ok(Self::File(std::path::absolute(text).context("name a file, a URL or oci://…")?));
        };
        match scheme.to_ascii_lowercase().as_str() {
            "oci" => Reference::parse(rest).map(Self::Oci),
            "https" | "http" => {
                tenon_os::http::origin_of(text)?;
                Ok(Self::Url(text.parse()?))
            }
            _ => bail!(
                "cannot fetch from {scheme}://\n  name a file, an https:// URL or oci://REGISTRY/NAME:TAG"
            ),
        }
    }

    pub fn fetch(&self) -> Result<Vec<u8>> {
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
        let fetched = match self {
            Self::File(path) => tenon_kernel::read_component(path).map_err(|why| anyhow!(why)),
            Self::Url(url) => runtime()?
                .block_on(async { Downloader::starting_at(url).get(url, &[]).await?.body(MAX_BYTES).await }),
            Self::Oci(reference) => runtime()?.block_on(reference.pull(MAX_BYTES)),
        };
        fetched.with_context(|| format!("cannot read {self}"))
    }

    /// Its last part, to name a component that has no name of its own.
    pub fn stem(&self) -> String {
        let path = match self {
            Self::File(path) => path.clone(),
            Self::Url(url) => url.path().into(),
            Self::Oci(reference) => reference.repository.as_str().into(),
        };
        path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether this is where `recorded` came from. A registry's tags count as one place.
    pub fn continues(&self, recorded: &str) -> bool {
        match (self, Self::parse(recorded)) {
            (Self::Oci(new), Ok(Self::Oci(old))) => new.is_version_of(&old),
            _ => self.to_string() == recorded && !recorded.ends_with(HIDDEN_QUERY),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Url(url) => {
                write!(f, "{}{}", &url[..url::Position::AfterPath], url.query().map_or("", |_| HIDDEN_QUERY))
            }
            Self::Oci(reference) => reference.fmt(f),
        }
    }
}
