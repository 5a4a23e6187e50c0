//! Mounted plugins, in words.

use tenon_sdk::plugins::State;

pub fn state_name(state: State) -> &'static str {
    match state {
        State::Pending => "pending",
        State::Loading => "loading",
        State::Active => "active",
        State::Failed => "failed",
        State::Unloading => "unloading",
        State::Disposed => "disposed",
    }
}
