//! `tenon demo`: scripted replies drive a real agent, and the app checks what came of them.

mod creative;
mod repair;

use tenon_app::{Style, print};
use tenon_sdk::types::{AgentOptions, Event, History, Route};
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, exports, scopes};

const USAGE: &str = "\
Scripted model replies fix a bug in a scratch project, with the real loop, tools and sandbox.
With `creative`, they write a plugin instead, and one that the sandbox stops. Neither needs a key
or a network.

Usage: tenon demo [creative]
";

const NOTICE: &str = "\
No model runs in this demo: its replies are scripted.
The agent loop, the tools, the sandbox and the session log are real.

";

struct Demo;

impl Plugin for Demo {
    type Config = NoConfig;
}

impl exports::app::Guest for Demo {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => {
                print(NOTICE).await?;
                repair::demonstrate(&scopes::own()).await
            }
            ["creative"] => {
                print(NOTICE).await?;
                creative::demonstrate(&scopes::own()).await
            }
            ["-h" | "--help", ..] => print(USAGE).await.map(|()| 0),
            [.., unknown] => {
                let message = format!("`tenon demo` takes `creative` or nothing, but got `{unknown}`");
                Ok(tenon_app::refuse(Style::Plain, Error::failed("USAGE", message)).await)
            }
        }
    }
}

impl exports::session_event::Guest for Demo {
    async fn appended(_: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        tenon_app::observe(&session, &events).await?;
        creative::observe(&events).await
    }
}

async fn play(script: &str, preset: &str, task: &str) -> Result<u8> {
    print(&format!("Task: {task}\n\n")).await?;
    let route = Route { provider: Some(script.into()), ..Route::default() };
    let options =
        AgentOptions { history: History::Fresh, preset: Some(preset.into()), route, max_steps: None };
    Ok(tenon_app::run(Style::Progress, options, async { Ok(task.into()) }).await)
}

tenon_sdk::plugin!(Demo, exports: [app, session_event], optional: [agents, fs_writer, shell]);
