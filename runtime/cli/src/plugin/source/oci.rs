//! Pulls a component from an OCI registry, anonymously. In the CNCF's layout for Wasm artifacts it
//! is the one `application/wasm` layer of an image manifest.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tenon_config::{digest_of, is_digest};
use url::Url;

use super::download::{Downloader, is_loopback};

const LAYER: &str = "application/wasm";
/// Only the first can hold a component. The others are accepted so that they can be named.
const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
                         application/vnd.docker.distribution.manifest.v2+json";
const MAX_JSON_BYTES: u64 = 4 << 20;

pub struct Reference {
    registry: String,
    pub repository: String,
    /// A tag, or the digest of a manifest.
    version: String,
}

impl Reference {
    /// `REGISTRY/NAME[:TAG][@DIGEST]`
    pub fn parse(text: &str) -> Result<Self> {
        let parts = || {
            let (registry, rest) = text.split_once('/')?;
            let (named, digest) =
                rest.split_once('@').map_or((rest, None), |(it, digest)| (it, Some(digest)));
            let (repository, tag) = named.split_once(':').unwrap_or((named, "latest"));
            let is_word = |word: &str| {
                word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                    && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
            };
            let is_sound = !registry.is_empty()
                && !registry.contains(['@', '?', '#', '\\'])
                && repository.split('/').all(is_word)
                && is_word(tag)
                && digest.is_none_or(is_digest);
            is_sound.then(|| Self {
                registry: registry.to_ascii_lowercase(),
                // Registries know only lower case, while their owners' names often have capitals.
                repository: repository.to_ascii_lowercase(),
                version: digest.unwrap_or(tag).to_owned(),
            })
        };
        parts().context(
            "the reference is malformed\n  write oci://REGISTRY/NAME:TAG or oci://REGISTRY/NAME@sha256:…",
        )
    }

    pub fn is_version_of(&self, other: &Self) -> bool {
        (&self.registry, &self.repository) == (&other.registry, &other.repository)
    }

    pub async fn pull(&self, limit: u64) -> Result<Vec<u8>> {
        let mut registry = Registry::of(self)?;
        let manifest = registry.get("manifests", &self.version, MANIFESTS, MAX_JSON_BYTES).await?;
        let manifest: Value = serde_json::from_slice(&manifest).context("its manifest is not JSON")?;
        let layers = manifest["layers"].as_array().into_iter().flatten();
        let [layer] = layers.filter(|layer| layer["mediaType"] == LAYER).collect::<Vec<_>>()[..] else {
            bail!(
                "it is not a Wasm artifact, which has one layer of type {LAYER}; publish it with `wkg oci push`"
            );
        };
        let digest = layer["digest"].as_str().filter(|digest| is_digest(digest));
        registry.get("blobs", digest.context("its layer has no SHA-256 digest")?, "*/*", limit).await
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { registry, repository, version } = self;
        write!(f, "oci://{registry}/{repository}{}{version}", if is_digest(version) { '@' } else { ':' })
    }
}

struct Registry<'a> {
    repository: &'a str,
    base: Url,
    downloader: Downloader,
    authorization: Option<String>,
}

impl<'a> Registry<'a> {
    fn of(Reference { registry, repository, .. }: &'a Reference) -> Result<Self> {
        let host = if registry == "docker.io" { "registry-1.docker.io" } else { registry };
        let at = |scheme| Url::parse(&format!("{scheme}://{host}/v2/{repository}/"));
        let base = if is_loopback(&at("https")?) { at("http")? } else { at("https")? };
        Ok(Self { repository, downloader: Downloader::starting_at(&base), base, authorization: None })
    }

    /// What is asked for by digest is checked against it.
    async fn get(&mut self, kind: &str, name: &str, accept: &str, limit: u64) -> Result<Vec<u8>> {
        let url = self.base.join(&format!("{kind}/{name}"))?;
        let reply = loop {
            let mut headers = vec![("accept", accept)];
            headers.extend(self.authorization.as_deref().map(|value| ("authorization", value)));
            let reply = self.downloader.get(&url, &headers).await?;
            match reply.header("www-authenticate").and_then(|challenge| self.token_url(challenge)) {
                Some(url) if reply.status() == 401 && self.authorization.is_none() => {
                    let token = self.token(&url).await.context("the registry gave no token")?;
                    self.authorization = Some(format!("Bearer {token}"));
                }
                _ => break reply,
            }
        };
        let body = reply.body(limit).await?;
        ensure!(
            !is_digest(name) || digest_of(&body) == name,
            "what the registry sent for {name} has another digest"
        );
        Ok(body)
    }

    /// From `Bearer realm="…",service="…"`.
    fn token_url(&self, challenge: &str) -> Option<Url> {
        let (_, parameters) =
            challenge.split_once(' ').filter(|(it, _)| it.eq_ignore_ascii_case("bearer"))?;
        let pieces: Vec<_> = parameters.split('"').collect();
        let value_of = |key: &str| {
            let mut pairs = pieces.chunks_exact(2);
            pairs
                .find(|pair| pair[0].trim_matches([',', ' ', '=']).eq_ignore_ascii_case(key))
                .map(|pair| pair[1])
        };
        let mut url = Url::parse(value_of("realm")?).ok()?;
        url.query_pairs_mut()
            .extend_pairs(value_of("service").map(|service| ("service", service)))
            .append_pair("scope", &format!("repository:{}:pull", self.repository));
        Some(url)
    }

    async fn token(&self, url: &Url) -> Result<String> {
        let reply = self.downloader.get(url, &[]).await?.body(MAX_JSON_BYTES).await?;
        let reply: Value = serde_json::from_slice(&reply)?;
        let token = reply["token"].as_str().or(reply["access_token"].as_str());
        Ok(token.context("its reply has no `token`")?.to_owned())
    }
}
