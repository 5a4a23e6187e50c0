//! What a program can reach: the tools of the agent that wrote it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tenon_program::{Kind, Program, Programs};
use tenon_sdk::types::{Block, Output};
use tenon_sdk::{Error, Result, Scope, TOOLS_THAT_ASK, exports, timers, tools};

use crate::{CodeMode, NAME};

const MAX_IMAGES: usize = 8;

/// The call of `run_code` that a program serves.
pub struct Call {
    /// The agent's, as it was lent for the call. Nested calls work in it.
    scope: Scope,
    id: String,
    images: RefCell<Vec<Block>>,
    questions_asked: Cell<u64>,
    questions_closed: Cell<u64>,
}

impl Call {
    /// Returns after `limit_ms` in which no question was open.
    pub async fn out_of_time(&self, limit_ms: u64) -> Result<()> {
        loop {
            let closed = self.questions_closed.get();
            timers::sleep(&self.scope, limit_ms).await?;
            if self.questions_asked.get() == closed {
                return Ok(());
            }
        }
    }
}

pub static PROGRAMS: Programs<Call> = Programs::new(Kind {
    runner: include_str!("runner.ts"),
    parameters: "tools, console, fetch",
    host: "tenon:agent/program-host",
});

pub fn new(scope: &Scope, call_id: String) -> Rc<Program<Call>> {
    let (images, questions_asked, questions_closed) = Default::default();
    PROGRAMS.add(scope, Call { scope: scope.share(), id: call_id, images, questions_asked, questions_closed })
}

/// What was printed, then the value or the error, then the images that its calls gave.
pub fn report(program: &Program<Call>, outcome: Result<Option<String>>) -> Output {
    let mut output = program.report(outcome).map_or_else(Output::from, Output::text);
    output.content.extend(program.state.images.take());
    output
}

impl exports::program_host::Guest for CodeMode {
    async fn ready() -> Result<()> {
        PROGRAMS.ready()
    }

    async fn call_tool(name: String, arguments: String) -> Result<String> {
        let program = PROGRAMS.calling()?;
        let call = &program.state;
        if name == NAME {
            return Err(Error::failed(
                "UNKNOWN_TOOL",
                "a program cannot call `run_code`; write a function instead",
            ));
        }
        let questions = u64::from(TOOLS_THAT_ASK.contains(&name.as_str()));
        call.questions_asked.update(|count| count + questions);
        let output = tools::run_nested(&call.scope, Some(call.id.clone()), name, arguments).await;
        call.questions_closed.update(|count| count + questions);
        let output = output?;
        let text = output.to_text();
        let mut images = call.images.borrow_mut();
        images.extend(output.content.into_iter().filter(|block| matches!(block, Block::Image(_))));
        images.truncate(MAX_IMAGES);
        match output.error_code {
            Some(code) => Err(Error::failed(code, text.strip_prefix("Error: ").unwrap_or(&text))),
            None => Ok(text),
        }
    }

    async fn print(text: String) -> Result<()> {
        PROGRAMS.calling()?.print(&text)
    }
}
