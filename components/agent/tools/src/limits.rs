//! Tools that have been taken away from an agent, and from those that work for it.

use std::rc::Rc;

use tenon_common::calls::is_among;
use tenon_sdk::exports::tool_limits::{Guest, GuestRestriction, Restriction};
use tenon_sdk::types::ToolLimit;
use tenon_sdk::{Error, Result, Scope, State};

use crate::Tools;

struct Placed {
    place: u64,
    limit: ToolLimit,
}

static LIMITS: State<Vec<Rc<Placed>>> = State::new(Vec::new());

pub struct Imposed(Rc<Placed>);

impl Guest for Tools {
    type Restriction = Imposed;

    async fn impose(scope: &Scope, limit: ToolLimit) -> Result<Restriction> {
        let placed = Rc::new(Placed { place: scope.place(), limit });
        LIMITS.with(|limits| limits.push(placed.clone()));
        Ok(Restriction::new(Imposed(placed)))
    }
}

impl GuestRestriction for Imposed {
    async fn dispose(_: Restriction) {}
}

impl Drop for Imposed {
    fn drop(&mut self) {
        LIMITS.with(|limits| limits.retain(|other| !Rc::ptr_eq(other, &self.0)));
    }
}

pub struct Limits(Vec<Rc<Placed>>);

impl Limits {
    pub fn of(scope: &Scope) -> Self {
        let mut limits = LIMITS.get();
        if !limits.is_empty() {
            let lineage = scope.lineage();
            limits.retain(|placed| lineage.contains(&placed.place));
        }
        Self(limits)
    }

    pub fn lists(&self, tool: &str) -> bool {
        self.against(tool).all(|limit| limit.stays_listed)
    }

    pub fn admit(&self, tool: &str) -> Result<()> {
        match self.against(tool).next() {
            Some(_) => {
                Err(Error::failed("TOOL_WITHHELD", format!("`{tool}` is not open to you; go on without it")))
            }
            None => Ok(()),
        }
    }

    fn against(&self, tool: &str) -> impl Iterator<Item = &ToolLimit> {
        let names = move |patterns: &[String]| is_among(tool, patterns);
        let limits = self.0.iter().map(|placed| &placed.limit);
        limits.filter(move |limit| names(&limit.except) || limit.only.as_deref().is_some_and(|it| !names(it)))
    }
}
