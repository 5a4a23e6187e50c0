//! The registered loops.

use std::rc::Rc;

use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope};

/// All loops go by one name, so that each shadows the older and the more distant.
const NAME: &str = "loop";

static LOOPS: Registry<()> = Registry::new("agent loop");

pub fn register_caller() -> Result<Registered> {
    LOOPS.stack(NAME, ())
}

/// The nearest active loop, and of those the newest.
pub fn chosen(scope: &Scope) -> Result<Rc<Entry<()>>> {
    LOOPS.nearest_first(scope).into_iter().find(|entry| entry.owner.is_active()).ok_or_else(|| {
        Error::failed(
            "NO_LOOP",
            "no agent loop is active; enable the row `loop`, or mount another in its place",
        )
    })
}
