//! `POST /api/NAME`, with JSON both ways. page/protocol.ts has the shapes.

use tenon_sdk::Result;

use crate::http::{Request, Response};
use crate::{
    asks, conversation, keeping, not_found, plugins, settings, trajectory, transcripts, uploads, views, watch,
};

pub async fn call(name: &str, request: &Request) -> Result<Response> {
    macro_rules! route {
        ($($name:literal => $handler:path,)+) => {
            match name {
                $($name => Response::json(&$handler(request.json().await?).await?),)+
                "watch" => watch::answer(request).await,
                "upload" => Response::json(&uploads::receive(request).await?),
                _ => Err(not_found("call")),
            }
        };
    }
    route! {
        "setup" => settings::setup,
        "workspace" => settings::workspace,
        "keys" => settings::keys,
        "key" => settings::key,
        "approvals" => settings::approvals,
        "earlier" => transcripts::earlier,
        "start" => conversation::start,
        "send" => conversation::send,
        "stop" => conversation::stop,
        "choose" => conversation::choose,
        "close" => conversation::close,
        "commands" => conversation::commands,
        "files" => conversation::files,
        "consent" => asks::consent,
        "answer" => asks::answer,
        "sessions" => keeping::list,
        "rename" => keeping::rename,
        "fork" => keeping::fork,
        "restore" => keeping::restore,
        "export" => keeping::export,
        "delete" => keeping::delete,
        "briefs" => trajectory::briefs,
        "event" => trajectory::event,
        "request" => trajectory::request,
        "plugins" => plugins::survey,
        "switch" => plugins::switch,
        "view" => views::ask,
    }
}

/// The input of a call that is about a session and no more.
#[derive(serde::Deserialize)]
pub struct Of {
    pub session: String,
}

#[derive(serde::Deserialize)]
pub struct Nothing {}
