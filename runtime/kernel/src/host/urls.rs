//! URLs, read by the parser that requests go through.

use super::bindings::tenon::host::urls as wit;
use super::{Answer, answer};
use crate::fiber::Guest;

impl wit::Host for Guest {
    fn parse(&mut self, text: String, base: Option<String>) -> Answer<wit::Url> {
        answer(tenon_os::http::resolve(&text, base.as_deref()).map(|url| wit::Url {
            origin: url.origin().ascii_serialization(),
            scheme: url.scheme().to_owned(),
            host: url.host_str().unwrap_or_default().to_owned(),
            port: url.port(),
            text: url.into(),
        }))
    }
}
