//! The files of the page. TypeScript loses its types when it is first asked for.

use std::collections::BTreeMap;

use tenon_sdk::{Error, Result, State, compiler};

use crate::http::Response;
use crate::not_found;

macro_rules! files {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("../page/", $name)))),+] };
}

const FILES: &[(&str, &str)] = files! {
    "index.html" "icon.svg"
    "style/base.css" "style/chat.css" "style/plugins.css" "style/shell.css" "style/trajectory.css"
    "api.ts" "chinese.ts" "chinese-powers.ts" "dialog.tsx" "dom.ts" "fetched.ts" "frame.tsx" "header.tsx"
    "icons.tsx" "inside-frame.ts" "keeping.tsx" "main.tsx" "preferences.ts" "settings.tsx" "sidebar.tsx"
    "state.ts" "text.tsx" "words.ts"
    "chat/asks.tsx" "chat/chat.tsx" "chat/completion.tsx" "chat/composer.tsx" "chat/items.tsx"
    "chat/pickers.tsx" "chat/work.tsx"
    "plugins/details.tsx" "plugins/graph.tsx" "plugins/plugins.tsx"
    "trajectory/inspector.tsx" "trajectory/model.ts" "trajectory/trajectory.tsx"
};

pub const HTML: &str = "text/html; charset=utf-8";

static SCRIPTS: State<BTreeMap<&str, String>> = State::new(BTreeMap::new());

fn file(name: &str) -> Result<(&'static str, &'static str)> {
    FILES.iter().find(|(known, _)| *known == name).copied().ok_or_else(|| not_found("page"))
}

pub async fn script(name: &str) -> Result<String> {
    let (name, source) = file(name)?;
    if let Some(script) = SCRIPTS.with(|scripts| scripts.get(name).cloned()) {
        return Ok(script);
    }
    let stripped = compiler::strip_types(name.into(), source.into()).await?;
    let script = stripped.map_err(|mistakes| Error::failed("INTERNAL", format!("{mistakes:?}")))?;
    SCRIPTS.with(|scripts| scripts.insert(name, script.clone()));
    Ok(script)
}

pub async fn get(path: &str) -> Result<Response> {
    let name = if path == "/" { Some("index.html") } else { path.strip_prefix("/page/") };
    let (name, source) = file(name.unwrap_or_default())?;
    Ok(match name.rsplit('.').next() {
        Some("html") => Response::new(HTML, source),
        Some("css") => Response::new("text/css; charset=utf-8", source),
        Some("svg") => Response::new("image/svg+xml", source),
        _ => Response::new("text/javascript; charset=utf-8", script(name).await?),
    })
}
