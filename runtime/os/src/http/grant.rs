//! Which origins may be reached, and which secret goes to each.

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use url::Url;

use super::{addresses, header_name, invalid};
use crate::credentials::Credentials;
use crate::{Error, Result};

/// In the place of a granted origin: any origin, on public addresses alone.
pub const PUBLIC: &str = "public";

/// Anything shorter is a placeholder, and masking it would only garble the server's message.
const SHORTEST_MASKED_SECRET: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allowed {
    /// [`PUBLIC`], or any URL. Only its scheme, host and port count.
    pub origin: String,
    pub secret: Option<Secret>,
}

/// Sets `header` from an environment variable, or from what is stored under its name. In
/// `authorization` it goes as a bearer token, unless it names a scheme itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub variable: String,
    pub header: String,
    pub stored: Credentials,
}

/// A secret that has been read. It has no `Debug`, so that it cannot reach a log.
pub(super) struct Credential {
    pub header: HeaderName,
    pub value: HeaderValue,
    token: String,
}

impl Credential {
    pub fn new(secret: &Secret, text: &str) -> Result<Self> {
        let unusable = |why| Error::failed("MISSING_SECRET", format!("{} {why}", secret.variable));
        let text = text.trim();
        if text.is_empty() {
            return Err(unusable("is not set"));
        }
        let header = header_name(&secret.header)?;
        let (value, token) = match text.rsplit_once(' ') {
            None if header == AUTHORIZATION => (format!("Bearer {text}"), text),
            Some((_scheme, token)) if header == AUTHORIZATION => (text.to_owned(), token),
            _ => (text.to_owned(), text),
        };
        let mut value = HeaderValue::try_from(value)
            .map_err(|_| unusable("holds a line break or another control character; set it again"))?;
        value.set_sensitive(true);
        Ok(Self { header, value, token: token.to_owned() })
    }

    pub fn mask(&self, text: &str) -> String {
        if self.token.len() < SHORTEST_MASKED_SECRET {
            return text.to_owned();
        }
        text.replace(&self.token, "[secret]")
    }
}

/// What lets a request through.
pub(super) enum Pass {
    /// Its origin is granted by name.
    Named(Option<Credential>),
    Public,
}

/// `text` as a request would read it. If it is relative, it starts from `base`.
pub fn resolve(text: &str, base: Option<&str>) -> Result<Url> {
    let base = base.map(parse).transpose()?;
    checked(text, Url::options().base_url(base.as_ref()).parse(text))
}

/// The scheme, host and port of a URL, in the one spelling by which grants are compared.
pub fn origin_of(url: &str) -> Result<String> {
    Ok(parse(url)?.origin().ascii_serialization())
}

/// Says whether a request to `url` would be allowed and has its secret.
pub fn check(allowed: &[Allowed], url: &str) -> Result<()> {
    admit(allowed, url).map(drop)
}

pub(super) fn admit(allowed: &[Allowed], url: &str) -> Result<(Url, Pass)> {
    let url = parse(url)?;
    let origin = url.origin();
    let grants =
        allowed.iter().filter(|grant| parse(&grant.origin).is_ok_and(|granted| granted.origin() == origin));
    let Some(grant) = grants.clone().min_by_key(|grant| grant.secret.is_none()) else {
        let refusal =
            |why| Err(Error::Denied(format!("may not reach {}{why}", origin.ascii_serialization())));
        return match allowed.iter().any(|grant| grant.origin == PUBLIC) {
            true if addresses::may_be_public(&url) => Ok((url, Pass::Public)),
            true => refusal(", which is not public"),
            false => refusal(""),
        };
    };
    let Some(secret) = &grant.secret else { return Ok((url, Pass::Named(None))) };
    let text = secret.stored.look_up(&secret.variable)?;
    // Granting the origin bare as well makes its secret optional.
    if text.is_empty() && grants.into_iter().any(|grant| grant.secret.is_none()) {
        return Ok((url, Pass::Named(None)));
    }
    Ok((url, Pass::Named(Some(Credential::new(secret, &text)?))))
}

fn parse(text: &str) -> Result<Url> {
    checked(text, Url::parse(text))
}

fn checked(text: &str, parsed: std::result::Result<Url, url::ParseError>) -> Result<Url> {
    match parsed {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err(invalid("a URL may not hold a user name or password; bind a secret to a header instead"))
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err(invalid(format!("the URL {text:?} must start with http:// or https://")))
        }
        Err(error) => Err(invalid(format!("{text:?} is not a URL: {error}"))),
    }
}
