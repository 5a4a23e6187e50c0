//! One run: a child plugin in a store of its own, which can reach nothing but this plugin.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use tenon_sdk::compiler::{self, Language};
use tenon_sdk::scopes::Canceller;
use tenon_sdk::types::{Block, Output};
use tenon_sdk::{Error, Result, Scope, State, exports, plugins, program, tools};

use crate::source::{self, Source};
use crate::{CodeMode, NAME};

const GRANTS: &str = r#"{"import":["tenon:agent/program-host"],"provide":["tenon:agent/program"]}"#;
const MAX_IMAGES: usize = 8;
const MAX_PRINTED_BYTES: usize = 16 << 20;

pub struct Program {
    /// The agent's, as it was lent for the call. Nested calls work in it.
    scope: Scope,
    call_id: String,
    /// Where the child is mounted. Nothing else is there, so this is how it is recognised.
    place: (Scope, Canceller),
    child: RefCell<Option<plugins::Plugin>>,
    printed: RefCell<String>,
    images: RefCell<Vec<Block>>,
}

static PROGRAMS: State<Vec<Weak<Program>>> = State::new(Vec::new());

impl Program {
    pub fn new(scope: &Scope, call_id: String) -> Rc<Self> {
        let program = Rc::new(Self {
            scope: scope.share(),
            call_id,
            place: scope.nest(),
            child: RefCell::default(),
            printed: RefCell::default(),
            images: RefCell::default(),
        });
        PROGRAMS.with(|programs| {
            programs.retain(|other| other.strong_count() > 0);
            programs.push(Rc::downgrade(&program));
        });
        program
    }

    /// Dropping the future unmounts the child.
    pub async fn run(&self, code: &str) -> Result<Option<String>> {
        let (source, place) = (Source::around(code), &self.place.0);
        let compiled =
            compiler::compile(place, Language::Typescript, source::NAME.into(), source.text()).await?;
        let component = compiled.map_err(|diagnostics| source.refusal(&diagnostics))?;
        let _mounted =
            plugins::mount(place, source::NAME.into(), &component, "null".into(), GRANTS.into()).await?;
        let child = self
            .child
            .take()
            .ok_or_else(|| Error::failed("SYNTAX_ERROR", "`code` must be a function's body"))?;
        program::run(&child).await.map_err(|error| source.relocate(error))
    }

    /// What was printed, then the value or the error, then the images that its calls gave.
    pub fn report(&self, outcome: Result<Option<String>>) -> Output {
        let printed = self.printed.take();
        let mut output = match outcome {
            Ok(value) => Output::text((printed + &value.unwrap_or_default()).trim_end_matches('\n')),
            Err(error) if printed.is_empty() => error.into(),
            Err(error) => Output::error(
                error.code(),
                format!("{error}\nBefore that, it logged:\n{}", printed.trim_end()),
            ),
        };
        output.content.extend(self.images.take());
        output
    }

    /// Ask before the first await.
    fn calling() -> Result<(Rc<Self>, plugins::Plugin)> {
        let found = plugins::caller().and_then(|caller| {
            let is_its = |program: &Rc<Self>| program.place.0.place() == caller.place();
            Some((PROGRAMS.with(|programs| programs.iter().filter_map(Weak::upgrade).find(is_its))?, caller))
        });
        found.ok_or_else(|| {
            Error::Denied("only a running program of `run_code` may use `program-host`".into())
        })
    }
}

impl exports::program_host::Guest for CodeMode {
    async fn ready() -> Result<()> {
        let (program, child) = Program::calling()?;
        program.child.replace(Some(child));
        Ok(())
    }

    async fn call_tool(name: String, arguments: String) -> Result<String> {
        let (program, _) = Program::calling()?;
        if name == NAME {
            return Err(Error::failed(
                "UNKNOWN_TOOL",
                "a program cannot call `run_code`; write a function instead",
            ));
        }
        let output =
            tools::run_nested(&program.scope, Some(program.call_id.clone()), name, arguments).await?;
        let text = output.to_text();
        let mut images = program.images.borrow_mut();
        images.extend(output.content.into_iter().filter(|block| matches!(block, Block::Image(_))));
        images.truncate(MAX_IMAGES);
        match output.error_code {
            Some(code) => Err(Error::failed(code, text.strip_prefix("Error: ").unwrap_or(&text))),
            None => Ok(text),
        }
    }

    async fn print(text: String) -> Result<()> {
        let (program, _) = Program::calling()?;
        let mut printed = program.printed.borrow_mut();
        if printed.len() + text.len() > MAX_PRINTED_BYTES {
            return Err(Error::Denied(format!("a program may log {MAX_PRINTED_BYTES} bytes at most")));
        }
        printed.push_str(&text);
        Ok(())
    }
}
