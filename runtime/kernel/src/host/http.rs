//! HTTP to the origins that a row names.

use std::path::Path;
use std::sync::Arc;

use tenon_config::{HttpGrant, Row};
use tenon_os::credentials::Credentials;
use tenon_os::{Error, http};
use tokio::sync::Mutex;
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::http as wit;
use super::{Answer, Calling, Host, answer};
use crate::fiber::{Fiber, Guest};
use crate::grants;
use crate::scope::Scope;

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Arc<[(String, String)]>,
    body: Arc<Mutex<http::Response>>,
    scope: Scope,
}

pub fn secret_names(row: &Row) -> impl Iterator<Item = String> {
    row.grants.http.iter().filter_map(|grant| match grant {
        HttpGrant::WithSecret { secret, .. } => Some(secret.clone()),
        HttpGrant::Origin(_) => None,
    })
}

/// The row's grants, if they and the manifest let it send to `url` now.
pub fn admit(fiber: &Fiber, home: &Path, url: &str) -> tenon_os::Result<Vec<http::Allowed>> {
    admit_with(fiber, home, url, Vec::new())
}

/// As `admit`, for a row that may also reach the origins `of_place`.
fn admit_with(
    fiber: &Fiber,
    home: &Path,
    url: &str,
    of_place: Vec<String>,
) -> tenon_os::Result<Vec<http::Allowed>> {
    let origin = http::origin_of(url)?;
    let allowed = |grant: &HttpGrant| match grant.clone() {
        HttpGrant::Origin(origin) => http::Allowed { origin, secret: None },
        HttpGrant::WithSecret { origin, secret, header } => {
            let secret = http::Secret { variable: secret, header, stored: Credentials::in_home(home) };
            http::Allowed { origin, secret: Some(secret) }
        }
    };
    let of_place: Vec<_> = of_place.into_iter().map(HttpGrant::Origin).collect();
    let allowed: Vec<_> = fiber.row.grants.http.iter().chain(&of_place).map(allowed).collect();
    http::check(&allowed, url).map_err(|error| match error {
        Error::Denied(_) if allowed.iter().any(|grant| grant.origin == http::PUBLIC) => fiber
            .denial(&format!("reach {origin}, which is not public"), &format!("http: [public, {origin:?}]")),
        Error::Denied(_) => fiber.denial(&format!("reach {origin}"), &format!("http: [{origin:?}]")),
        other => other,
    })?;
    let bare = |origin: &String| http::Allowed { origin: origin.clone(), secret: None };
    match &fiber.plugin.manifest.asks.http {
        Some(asked) if http::check(&asked.iter().map(bare).collect::<Vec<_>>(), url).is_err() => {
            Err(Error::Denied(format!(
                "plugin `{}` may not reach {origin}, as its manifest does not ask to",
                fiber.row.id
            )))
        }
        _ => Ok(allowed),
    }
}

impl wit::Host for Guest {
    fn check(&mut self, url: String) -> Answer<()> {
        answer(admit(&self.fiber, &self.core.home, &url).map(drop))
    }
}

impl<T> wit::HostWithStore<T> for Host {
    async fn send(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        request: wit::Request,
        parts: Vec<wit::BodyPart>,
    ) -> Answer<Resource<Response>> {
        let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&scope)?);
        let mut body = Vec::new();
        for part in parts {
            match part {
                wit::BodyPart::Text(text) => body.push(text.into()),
                wit::BodyPart::Blob(blob) => body.extend(store.held(&blob)?.chunks()),
            }
        }
        let wit::Request { method, url, headers, idle_timeout_ms } = request;
        let sent = scope.run(async {
            let follows_place = grants::allows(&fiber.row.grants, "reach", "place");
            let of_place = if follows_place { core.places.origins(&scope.place) } else { Vec::new() };
            let allowed = admit_with(&fiber, &core.home, &url, of_place)?;
            core.http.send(&allowed, http::Request { method, url, headers, idle_timeout_ms }, body).await
        });
        store.hand_over(sent.await.map(|response| Response {
            status: response.status,
            headers: response.headers.as_slice().into(),
            body: Arc::new(Mutex::new(response)),
            scope: scope.clone(),
        }))
    }
}

impl wit::HostResponse for Guest {
    fn status(&mut self, response: Resource<Response>) -> Result<u16> {
        Ok(self.ledger.get(&response)?.status)
    }

    fn headers(&mut self, response: Resource<Response>) -> Result<Vec<(String, String)>> {
        Ok(self.ledger.get(&response)?.headers.to_vec())
    }

    fn drop(&mut self, response: Resource<Response>) -> Result<()> {
        self.ledger.remove(response)
    }
}

impl<T> wit::HostResponseWithStore<T> for Host {
    async fn read(store: &Accessor<T, Self>, response: Resource<Response>) -> Answer<Vec<u8>> {
        let Response { body, scope, .. } = store.held(&response)?;
        answer(scope.run(async { body.lock().await.read().await }).await)
    }
}
