//! Runs a model's script as a child plugin, in a store of its own, where it can reach nothing but one
//! service of the plugin that mounted it.

mod source;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use tenon_sdk::compiler::{self, Language};
use tenon_sdk::scopes::Canceller;
use tenon_sdk::{Error, Result, Scope, State, plugins, program};

use crate::source::Source;

const MAX_PRINTED_BYTES: usize = 16 << 20;

/// One kind of program, and those of it that are running.
pub struct Programs<T> {
    runner: &'static str,
    host: &'static str,
    running: State<Vec<Weak<Program<T>>>>,
}

pub struct Program<T> {
    /// What the host keeps for this run.
    pub state: T,
    /// Where the child is mounted. Nothing else is there, so this is how it is recognised.
    place: (Scope, Canceller),
    child: RefCell<Option<plugins::Plugin>>,
    printed: RefCell<String>,
}

impl<T> Programs<T> {
    /// `runner` is a TypeScript plugin that provides `program`, with the line `  // The program.`
    /// where the script goes. `host` is the service that it may import.
    pub const fn new(runner: &'static str, host: &'static str) -> Self {
        Self { runner, host, running: State::new(Vec::new()) }
    }

    pub fn add(&self, scope: &Scope, state: T) -> Rc<Program<T>> {
        let (child, printed) = Default::default();
        let program = Rc::new(Program { state, place: scope.nest(), child, printed });
        self.running.with(|programs| {
            programs.retain(|other| other.strong_count() > 0);
            programs.push(Rc::downgrade(&program));
        });
        program
    }

    /// Returns the value of `code` as text. Dropping the future unmounts the child.
    pub async fn run(&self, program: &Program<T>, code: &str) -> Result<Option<String>> {
        let (source, place) = (Source::new(self.runner, code), &program.place.0);
        let compiled =
            compiler::compile(place, Language::Typescript, source::NAME.into(), source.text()).await?;
        let component = compiled.map_err(|diagnostics| source.refusal(&diagnostics))?;
        let grants = format!(r#"{{"import":["{}"],"provide":["tenon:agent/program"]}}"#, self.host);
        let _mounted = plugins::mount(place, source::NAME.into(), &component, "null".into(), grants).await?;
        let not_a_body = || Error::failed("SYNTAX_ERROR", "the program must be a function's body");
        let child = program.child.take().ok_or_else(not_a_body)?;
        program::run(&child).await.map_err(|error| source.relocate(error))
    }

    /// The program whose call is being served. Ask before the first await.
    pub fn calling(&self) -> Result<Rc<Program<T>>> {
        let found = plugins::caller().and_then(|caller| {
            let is_its = |program: &Rc<Program<T>>| program.place.0.place() == caller.place();
            self.running.with(|programs| programs.iter().filter_map(Weak::upgrade).find(is_its))
        });
        found.ok_or_else(|| Error::Denied(format!("only a running program may use `{}`", self.host)))
    }

    /// As `calling`, for the call by which the runner says that it can be run.
    pub fn ready(&self) -> Result<Rc<Program<T>>> {
        let program = self.calling()?;
        program.child.replace(plugins::caller());
        Ok(program)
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
