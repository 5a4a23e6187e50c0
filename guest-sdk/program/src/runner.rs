//! The child plugin that runs one program, in a store that has run nothing else.

use std::cell::RefCell;

use tenon_sdk::compiler::{self, Language};
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::plugins::{self, Child, Plugin};
use tenon_sdk::scopes::Canceller;
use tenon_sdk::{Error, Result, Scope};

use crate::Kind;

const NAME: &str = "runner";

pub struct Runner {
    /// Where it is mounted. Nothing else is there, so this is how it is recognised.
    place: (Scope, Canceller),
    started_early: Mutex<Option<Child>>,
    pub plugin: RefCell<Option<Plugin>>,
}

impl Runner {
    pub fn inside(scope: &Scope) -> Self {
        Self { place: scope.nest(), started_early: Mutex::default(), plugin: RefCell::default() }
    }

    pub fn is(&self, plugin: &Plugin) -> bool {
        self.place.0.place() == plugin.place()
    }

    /// A failure shows when [`Self::start`] tries again.
    pub async fn start_early(&self, kind: &Kind) {
        let mut started = self.started_early.lock().await;
        *started = self.mount(kind).await.ok();
    }

    /// Dropping the child unmounts it.
    pub async fn start(&self, kind: &Kind) -> Result<(Child, Plugin)> {
        let child = match self.started_early.lock().await.take() {
            Some(child) => child,
            None => self.mount(kind).await?,
        };
        let silent = || Error::Unavailable("the runner did not say that it was ready".into());
        Ok((child, self.plugin.take().ok_or_else(silent)?))
    }

    async fn mount(&self, kind: &Kind) -> Result<Child> {
        let place = &self.place.0;
        let compiled =
            compiler::compile(place, Language::Typescript, NAME.into(), kind.runner.into()).await?;
        let component =
            compiled.map_err(|why| Error::Unavailable(format!("the runner does not compile: {why:?}")))?;
        let grants = format!(r#"{{"import":["{}"],"provide":["tenon:agent/program"]}}"#, kind.host);
        plugins::mount(place, crate::source::NAME.into(), &component, "null".into(), grants).await
    }
}
