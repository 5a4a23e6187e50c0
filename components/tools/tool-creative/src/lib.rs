//! Creative mode: the model inspects the runtime, and writes, mounts and keeps plugins of its own.

mod bench;
mod inspect;
mod keep;
mod mount;
mod resume;
mod wit_text;

use tenon_sdk::types::{Message, Position};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, command_registry, exports, plugins, pre_step};

struct Creative;

impl Plugin for Creative {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        let summary = "Remove a plugin that the model mounted; add its name";
        command_registry::register("unmount".into(), summary.into()).await.map(tenon_sdk::keep)
    }
}

/// For a plugin that leaves the model no step in which to remove it.
impl exports::command::Guest for Creative {
    async fn run(_: &plugins::Plugin, scope: &Scope, _: String, name: String) -> Result<String> {
        let had_bench = bench::exists(scope);
        let unmounted = mount::unmount(scope, &name).await;
        if !had_bench {
            // The offer of a resumed session's plugins is still to come.
            bench::clear(scope);
        }
        unmounted
    }
}

impl exports::pre_step::Guest for Creative {
    async fn admit(scope: &Scope, position: Position, mut messages: Vec<Message>) -> Result<Vec<Message>> {
        if !bench::exists(scope) {
            messages.splice(..0, resume::offer(scope).await?);
        }
        keep::give_way_to_installed(scope).await?;
        pre_step::admit(scope, position, messages).await
    }
}

impl exports::agent_disposed::Guest for Creative {
    async fn disposed(scope: &Scope) -> Result<()> {
        bench::clear(scope);
        Ok(())
    }
}

tenon_sdk::plugin!(
    Creative,
    exports: [pre_step, command, agent_disposed],
    tools: [inspect::Inspect, mount::Mount, mount::Unmount, keep::Keep]
);
