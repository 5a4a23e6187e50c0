//! Modules that are private to a plugin or to the runtime, compiled here as they stand.

#[path = "../../components/tools/shell-local/src/capture.rs"]
pub mod capture;
#[path = "../../components/tools/tool-web/src/charset.rs"]
pub mod charset;
#[path = "../../components/llm/llm-http/src/chat/mod.rs"]
pub mod chat;
#[path = "../../components/agent/permissions/src/command.rs"]
pub mod command;
#[path = "../../components/tools/tool-files/src/document.rs"]
pub mod document;
#[path = "../../components/apps/app-terminal/src/draw/mod.rs"]
pub mod draw;
#[path = "../../components/apps/app-session/src/dsh.rs"]
pub mod dsh;
#[path = "../../guest-sdk/app/src/escape.rs"]
pub mod escape;
#[path = "../../runtime/config/src/settings/expansion.rs"]
pub mod expansion;
#[path = "../../components/tools/tool-files/src/folding.rs"]
pub mod folding;
#[path = "../../components/context/skills/src/front_matter.rs"]
pub mod front_matter;
#[path = "../../runtime/os/src/git/config.rs"]
pub mod git_config;
#[path = "../../components/tools/tool-web/src/markdown.rs"]
pub mod html;
#[path = "../../components/apps/app-terminal/src/input/keys.rs"]
pub mod keys;
#[path = "../../components/context/instructions/src/mention.rs"]
pub mod mention;
#[path = "../../components/llm/llm-http/src/messages/mod.rs"]
pub mod messages;
#[path = "../../components/tools/tool-files/src/nearest.rs"]
pub mod nearest;
#[path = "../../components/tools/tool-files/src/replace.rs"]
pub mod replace;
#[path = "../../components/llm/llm-http/src/responses/mod.rs"]
pub mod responses;
#[path = "../../components/agent/schedules/src/rule.rs"]
pub mod schedule;
#[path = "../../components/tools/tool-terminal/src/screen.rs"]
pub mod screen;
#[path = "../../runtime/kernel/src/plugin/sections.rs"]
pub mod sections;
#[path = "../../components/apps/app-terminal/src/show/stream.rs"]
pub mod stream;
#[path = "../../components/apps/app-session/src/unpack.rs"]
pub mod unpack;
#[path = "../../components/apps/app-web/src/markdown.rs"]
pub mod web_markdown;
#[path = "../../components/tools/tool-files/src/window.rs"]
pub mod window;

/// What `stream` takes from its neighbour.
mod entry {
    use super::draw::text::{Line, Style};

    pub fn reply_mark() -> Line {
        Line::of("• ", Style::PLAIN)
    }
}
