//! Gets a URL, following redirects. Each origin on the way is approved before anything is sent to it.

use std::time::Instant;

use tenon_sdk::types::ToolCall;
use tenon_sdk::urls::{self, Url};
use tenon_sdk::{Error, Result, Scope, http, origin_approval};

use crate::CONFIG;

const MAX_REDIRECTS: usize = 5;
const MAX_URL_BYTES: usize = 4096;
const ACCEPT: &str = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";

pub struct Page {
    /// After redirects.
    pub url: String,
    pub status: u16,
    pub content_type: String,
    pub body: Vec<u8>,
    pub is_cut: bool,
}

enum Answer {
    Page(Page),
    Moved(String),
}

pub async fn follow(scope: &Scope, call: &ToolCall, mut url: Url) -> Result<Page> {
    let limit_ms = CONFIG.get().fetch_timeout_ms;
    let (mut left_ms, mut approved, mut referrer) = (limit_ms, Vec::new(), None::<String>);
    for _ in 0..=MAX_REDIRECTS {
        let explain = |error: Error| match (&referrer, &error) {
            (None, _) | (_, Error::Cancelled) => error,
            (Some(from), _) => {
                Error::failed(error.code(), format!("{from} redirects to {}: {error}", url.origin))
            }
        };
        admit(scope, call, &url, &referrer, &mut approved).await.map_err(explain)?;
        let started = Instant::now();
        let answer =
            crate::in_time(scope, left_ms, async |scope| get(scope, &url).await).await.map_err(explain)?;
        left_ms = left_ms.saturating_sub(started.elapsed().as_millis() as u64);
        match answer {
            None => {
                return Err(Error::failed("TIMEOUT", format!("{} took more than {limit_ms} ms", url.origin)));
            }
            Some(Answer::Page(page)) => return Ok(page),
            Some(Answer::Moved(location)) => {
                let unusable =
                    |error| Error::failed("WEB_REDIRECT", format!("{} redirects, but {error}", url.text));
                let next = urls::parse(&location, Some(&url.text)).map_err(unusable)?;
                referrer = Some(std::mem::replace(&mut url, next).text);
            }
        }
    }
    Err(Error::failed("WEB_REDIRECT", format!("it redirects more than {MAX_REDIRECTS} times")))
}

/// The host is asked first, so that no person is asked about what it would refuse.
async fn admit(
    scope: &Scope,
    call: &ToolCall,
    url: &Url,
    referrer: &Option<String>,
    approved: &mut Vec<String>,
) -> Result<()> {
    if url.text.len() > MAX_URL_BYTES {
        return Err(Error::failed("INVALID_ARGS", format!("a URL may have {MAX_URL_BYTES} bytes")));
    }
    http::check(&url.text)?;
    if !approved.contains(&url.origin) {
        origin_approval::obtain(scope, call.clone(), url.text.clone(), referrer.clone()).await?;
        approved.push(url.origin.clone());
    }
    Ok(())
}

async fn get(scope: &Scope, url: &Url) -> Result<Answer> {
    let config = CONFIG.get();
    let headers = [("accept", ACCEPT), ("accept-encoding", "identity")];
    let request = http::Request {
        method: "GET".into(),
        url: url.text.clone(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
        // The limit on the whole is the one that counts.
        idle_timeout_ms: config.fetch_timeout_ms.saturating_mul(2),
    };
    let response = http::send(scope, request, Vec::new()).await?;
    let (status, headers) = (response.status(), response.headers());
    let header =
        |wanted: &str| headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
    if let (301..=303 | 307 | 308, Some(location)) = (status, header("location")) {
        return Ok(Answer::Moved(location));
    }
    if let Some(coding) =
        header("content-encoding").filter(|coding| ["gzip", "br", "zstd", "deflate"].contains(&&**coding))
    {
        return Err(Error::failed(
            "WEB_NOT_TEXT",
            format!("the server sends this page only as {coding}; try another source"),
        ));
    }
    let mut body = Vec::new();
    while body.len() <= config.max_bytes {
        match response.read().await? {
            more if more.is_empty() => break,
            more => body.extend(more),
        }
    }
    let is_cut = body.len() > config.max_bytes;
    body.truncate(config.max_bytes);
    let content_type = header("content-type").unwrap_or_default().to_ascii_lowercase();
    Ok(Answer::Page(Page { url: url.text.clone(), status, content_type, body, is_cut }))
}
