//! Which origins a tool may request for the model, and the rules that name one.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::ToolCall;
use tenon_sdk::urls::{self, Url};
use tenon_sdk::{Error, PerAgent, Result, Scope, exports};

use crate::approval;
use crate::request::{Request, Target};

/// An agent's questions come one at a time, so that one answer can settle the calls behind it.
static QUEUES: PerAgent<Rc<Mutex<()>>> = PerAgent::new();

pub fn end_session(scope: &Scope) {
    QUEUES.remove(scope);
}

impl exports::origin_approval::Guest for crate::Permissions {
    async fn obtain(scope: &Scope, call: ToolCall, url: String, referrer: Option<String>) -> Result<()> {
        let (rules, url) = (crate::rules()?, urls::parse(&url, None)?);
        let find = |rules: &[Rule]| {
            rules.iter().find(|rule| rule.covers(&call.name, &url)).map(|rule| rule.name.clone())
        };
        if let Some(rule) = find(&rules.origins.deny) {
            return Err(crate::denied_by(rule));
        }
        let must_ask = find(&rules.origins.ask).is_some();
        // A command could send the same data.
        if !must_ask && scope.ceiling().network {
            return Ok(());
        }
        let by_rule = !must_ask && find(&rules.origins.allow).is_some();
        let mut request = Request::of(scope, &ToolCall { arguments: "{}".into(), ..call.clone() })?;
        request.target = Target::Origin { origin: url.origin.clone(), url: url.text, referrer };

        let queue = QUEUES.with(scope, |queue| queue.clone());
        let _turn = if by_rule { None } else { Some(queue.lock().await) };
        approval::obtain(scope, &call.id, &request, by_rule).await.map(drop).map_err(|error| {
            match error.code() {
                code @ "APPROVAL_UNAVAILABLE" if !must_ask => Error::failed(
                    code,
                    format!("{error}. The rule is `allow: [{{ origin: \"{}\" }}]`", url.origin),
                ),
                _ => error,
            }
        })
    }
}

pub struct OriginRules {
    allow: Vec<Rule>,
    ask: Vec<Rule>,
    deny: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    tool: Option<String>,
    origin: String,
}

struct Rule {
    name: String,
    tool: Option<String>,
    /// `None` for any.
    site: Option<Site>,
}

struct Site {
    url: Url,
    has_scheme: bool,
    /// It starts with `*.`, and covers the name and all under it.
    is_wild: bool,
    /// What stops a request covers every scheme and port, unless it names a port.
    is_exact: bool,
}

pub fn is_origin_rule(rule: &Value) -> bool {
    rule.get("origin").is_some()
}

impl OriginRules {
    pub fn new(allow: &[Value], ask: &[Value], deny: &[Value]) -> Result<Self> {
        let read = |list: &str, rules: &[Value]| {
            let read_one = |(rule, number): (&Value, u32)| {
                let name = format!("{list} rule {number}, {rule}");
                let invalid = |why| Error::failed("INVALID_CONFIG", format!("{name}: {why}"));
                Rule::new(name.clone(), rule, list == "allow").map_err(invalid).transpose()
            };
            rules.iter().zip(1..).filter_map(read_one).collect::<Result<_>>()
        };
        Ok(Self { allow: read("allow", allow)?, ask: read("ask", ask)?, deny: read("deny", deny)? })
    }
}

impl Rule {
    /// `None` for a rule that is not about origins. One that allows a tool outright allows it any origin.
    fn new(name: String, rule: &Value, allows: bool) -> Result<Option<Self>, String> {
        if !is_origin_rule(rule) {
            let is_outright = allows && rule.get("command").is_none() && rule.get("path").is_none();
            let tool = rule["tool"].as_str().filter(|_| is_outright);
            return Ok(tool.map(|tool| Self { name, tool: Some(tool.to_owned()), site: None }));
        }
        let Fields { tool, origin } = Fields::deserialize(rule).map_err(|error| error.to_string())?;
        let site = (origin != "*").then(|| Site::new(&origin, allows).ok_or(ORIGIN_SHAPE)).transpose()?;
        Ok(Some(Self { name, tool, site }))
    }

    fn covers(&self, tool: &str, url: &Url) -> bool {
        self.tool.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(tool))
            && self.site.as_ref().is_none_or(|site| site.covers(url))
    }
}

const ORIGIN_SHAPE: &str =
    "`origin` is a site with no path, such as docs.rs, \"*.github.com\" or https://example.com:8443";

impl Site {
    fn new(text: &str, is_exact: bool) -> Option<Self> {
        let (scheme, rest) =
            text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let name = rest.strip_prefix("*.").unwrap_or(rest);
        let url = urls::parse(&format!("{}://{name}", scheme.unwrap_or("https")), None).ok()?;
        let is_bare = url.text == format!("{}/", url.origin) && !name.contains('*');
        is_bare.then_some(Self { url, has_scheme: scheme.is_some(), is_wild: name != rest, is_exact })
    }

    fn covers(&self, url: &Url) -> bool {
        // A final dot names the same host.
        let (host, own) = (url.host.trim_end_matches('.'), self.url.host.trim_end_matches('.'));
        let is_under = self.is_wild && host.strip_suffix(own).is_some_and(|start| start.ends_with('.'));
        let fits = match self.is_exact {
            true => url.port == self.url.port && (!self.has_scheme || url.scheme == self.url.scheme),
            false => self.url.port.is_none() || url.port == self.url.port,
        };
        (host == own || is_under) && fits
    }
}
