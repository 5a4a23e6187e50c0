//! Runs the script that is attached to it. It imports and exports all of `tenon:agent`, and the
//! manifest that the compiler adds says which of that counts.

#[macro_use]
mod codec;
#[macro_use]
mod handle;

mod call;
mod context;
mod errors;
mod host;
mod imports;
mod library;
mod realm;
mod scope;
mod script;

#[allow(unused, clippy::all, reason = "generated code")]
mod glue {
    use crate::Engine;
    use crate::call::{Target, serve};
    use crate::codec::*;
    use crate::handle::*;
    use crate::imports::*;
    use crate::realm::enter;

    include!(concat!(env!("OUT_DIR"), "/glue.rs"));
}

use tenon_sdk::Result;
use tenon_sdk::bindings::worlds::lifecycle;

use crate::call::{Target, serve};
use crate::codec::{Codec, Json, Nothing};
use crate::handle::Implemented;
use crate::realm::enter;

struct Engine;

tenon_sdk::__manifest!(tenon_sdk::bindings::KINDS);
lifecycle::export!(Engine with_types_in lifecycle);

impl tenon_sdk::exports::lifecycle::Guest for Engine {
    async fn activate(config: String) -> Result<()> {
        let exports = Implemented(script::get().evaluate().await?);
        let config = if config == "null" { "{}".to_owned() } else { config };
        let arguments = enter(|cx| vec![context::get(cx).into(), Json::write(config, cx)]);
        serve::<Nothing>(Target::Object(&exports), "apply", None, arguments).await
    }
}
