//! Properties of the parsers that Tenon has of its own. `README.md` says how to run them.

// The plugins' modules see their libraries through this crate, which stands in for the host and the clock.
extern crate self as tenon_app;
extern crate self as tenon_sdk;

mod input;
#[allow(dead_code, reason = "only the parsing is used")]
mod sources;
mod stand_ins;
mod targets;

pub use input::Target;
pub use targets::TARGETS;

use sdk::*;
use sources::{draw, folding, replace};
use stand_ins::{files, scopes, urls, variables, view};
