//! Creative mode: the model inspects the runtime, and writes, mounts and keeps plugins of its own.

mod bench;
mod inspect;
mod keep;
mod mount;
mod resume;
mod wit_text;

use tenon_sdk::types::{Message, Position};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports, pre_step};

struct Creative;

impl Plugin for Creative {
    type Config = NoConfig;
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
    exports: [pre_step, agent_disposed],
    tools: [inspect::Inspect, mount::Mount, mount::Unmount, keep::Keep]
);
