//! Runs a model's script as a child plugin, in a store of its own, where it can reach nothing but one
//! service of the plugin that mounted it.

mod runner;
mod source;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use tenon_sdk::{Error, Result, Scope, State, compiler, plugins, program, scopes, spawn_local, timers};

use crate::runner::Runner;
use crate::source::Source;

const MAX_PRINTED_BYTES: usize = 16 << 20;
/// Plugins share a thread, so a spare starts only once the request that is under way has left.
const SPARE_DELAY_MS: u64 = 2;

pub struct Kind {
    /// A TypeScript plugin that provides `program`. What it is given to load exports `apply`, which
    /// returns the program as an async function.
    pub runner: &'static str,
    /// Those of that function.
    pub parameters: &'static str,
    /// The service that the runner may import.
    pub host: &'static str,
}

/// One kind of program, and those of it that are running.
pub struct Programs<T> {
    kind: Kind,
    running: State<Vec<Weak<Program<T>>>>,
    spare: State<Option<Rc<Runner>>>,
}

pub struct Program<T> {
    /// What the host keeps for this run.
    pub state: T,
    runner: Rc<Runner>,
    printed: RefCell<String>,
}

impl<T> Programs<T> {
    pub const fn new(kind: Kind) -> Self {
        Self { kind, running: State::new(Vec::new()), spare: State::new(None) }
    }

    /// Starts the next program's runner in the background, as that takes longer than most programs do.
    pub fn expect_one(&'static self) {
        if self.spare.get().is_some() {
            return;
        }
        spawn_local(async {
            let own = scopes::own();
            if timers::sleep(&own, SPARE_DELAY_MS).await.is_ok() && self.spare.get().is_none() {
                let spare = Rc::new(Runner::inside(&own));
                self.spare.set(Some(spare.clone()));
                spare.start_early(&self.kind).await;
            }
        });
    }

    pub fn add(&self, scope: &Scope, state: T) -> Rc<Program<T>> {
        let runner = self.spare.with(Option::take).unwrap_or_else(|| Runner::inside(scope).into());
        let program = Rc::new(Program { state, runner, printed: RefCell::default() });
        self.running.with(|programs| {
            programs.retain(|other| other.strong_count() > 0);
            programs.push(Rc::downgrade(&program));
        });
        program
    }

    /// Returns the value of `code` as text. Dropping the future unmounts the child.
    pub async fn run(&self, program: &Program<T>, code: &str) -> Result<Option<String>> {
        let source = Source::new(self.kind.parameters, code);
        let translated = compiler::translate(source::NAME.into(), source.text()).await?;
        let script = translated.map_err(|diagnostics| source.refusal(&diagnostics))?;
        let (_mounted, runner) = program.runner.start(&self.kind).await?;
        let ran = async {
            program::load(&runner, script).await?;
            program::run(&runner).await
        };
        ran.await.map_err(|error| source.relocate(error))
    }

    /// The program whose call is being served. Ask before the first await.
    pub fn calling(&self) -> Result<Rc<Program<T>>> {
        let found = plugins::caller().and_then(|caller| {
            self.running.with(|all| all.iter().filter_map(Weak::upgrade).find(|it| it.runner.is(&caller)))
        });
        found.ok_or_else(|| Error::Denied(format!("only a running program may use `{}`", self.kind.host)))
    }

    /// Serves the call by which a runner says that it can be given a program.
    pub fn ready(&self) -> Result<()> {
        let caller = plugins::caller();
        let runner = match self.spare.get().filter(|spare| caller.as_ref().is_some_and(|it| spare.is(it))) {
            Some(spare) => spare,
            None => self.calling()?.runner.clone(),
        };
        runner.plugin.replace(caller);
        Ok(())
    }
}

impl<T> Program<T> {
    pub fn print(&self, text: &str) -> Result<()> {
        let mut printed = self.printed.borrow_mut();
        if printed.len() + text.len() > MAX_PRINTED_BYTES {
            return Err(Error::Denied(format!("a program may log {MAX_PRINTED_BYTES} bytes at most")));
        }
        printed.push_str(text);
        Ok(())
    }

    /// What was printed, with the value or the error.
    pub fn report(&self, outcome: Result<Option<String>>) -> Result<String> {
        let printed = self.printed.take();
        match outcome {
            Ok(value) => Ok((printed + &value.unwrap_or_default()).trim_end_matches('\n').into()),
            Err(error) if printed.is_empty() => Err(error),
            Err(error) => Err(Error::failed(
                error.code(),
                format!("{error}\nBefore that, it logged:\n{}", printed.trim_end()),
            )),
        }
    }
}
