//! One call: validate, `pre-execute`, guards, `execute`, `post-execute`.

use std::cell::Cell;
use std::rc::Rc;

use tenon_sdk::types::{Block, Output, ToolCall};
use tenon_sdk::{Error, Result, Scope, State, execute, post_execute, pre_execute, tool, tool_guard};

use crate::catalog::{Found, Tool};
use crate::result;

pub async fn run(scope: &Scope, Found(tool): Found, call: ToolCall) -> Result<Output> {
    let tool = &tool?;
    let call = tool.details().parameters.admit(call)?;
    // Whoever is lent this scope loses it when the canceller drops, with the call.
    let (scope, _canceller) = scope.cancellable();
    let stages = async {
        let call = clear(&scope, tool, call).await?;
        let output = execute_once(&scope, tool, &call).await.unwrap_or_else(result::of_error);
        post_execute::review(&scope, call, output)
            .await
            .map_err(|error| explain("the tool ran, but its result was withheld", error))
    };
    scope.until_cancelled(stages).await?
}

/// Lets listeners rewrite the call, then puts what is left before the guards.
async fn clear(scope: &Scope, tool: &Tool, call: ToolCall) -> Result<ToolCall> {
    let refused = |error| explain("the call was refused", error);
    let rewritten = pre_execute::rewrite(scope, call.clone()).await.map_err(refused)?;
    if rewritten.id != call.id || rewritten.name != call.name {
        let why = "a `pre-execute` listener changed its id or tool, and may change only its arguments";
        return Err(refused(Error::failed("INVALID_REWRITE", why)));
    }
    let call = if rewritten == call {
        call
    } else {
        let admitted = tool.details().parameters.admit(rewritten);
        admitted.map_err(|error| explain("a `pre-execute` listener rewrote the call", error))?
    };
    tool_guard::check(scope, call.clone()).await.map_err(refused)?;
    Ok(call)
}

fn explain(what_happened: &str, error: Error) -> Error {
    match error {
        Error::Cancelled => error,
        _ => Error::failed(error.code(), format!("{what_happened}: {error}")),
    }
}

/// A call that has passed the guards and is on its way through the `execute` listeners.
struct Cleared {
    place: u64,
    call: ToolCall,
    /// Taken by the one run that the call gets.
    tool: Cell<Option<Tool>>,
}

static CLEARED: State<Vec<Rc<Cleared>>> = State::new(Vec::new());

/// Keeps a call in `CLEARED` until it is dropped, which a cancel also does.
struct Pass(Rc<Cleared>);

impl Drop for Pass {
    fn drop(&mut self) {
        CLEARED.with(|all| all.retain(|other| !Rc::ptr_eq(other, &self.0)));
    }
}

async fn execute_once(scope: &Scope, tool: &Tool, call: &ToolCall) -> Result<Output> {
    let tool = Cell::new(Some(tool.clone()));
    let pass = Pass(Rc::new(Cleared { place: scope.place(), call: call.clone(), tool }));
    CLEARED.with(|all| all.push(Rc::clone(&pass.0)));
    execute::wrap(scope, call.clone()).await
}

/// The end of the `execute` waterfall. A listener may have swapped the scope for one inside it.
pub async fn dispatch(scope: &Scope, call: ToolCall) -> Result<Output> {
    let lineage = scope.lineage();
    let tool = CLEARED.with(|all| {
        let mut same = all.iter().filter(|cleared| lineage.contains(&cleared.place) && cleared.call == call);
        same.find_map(|cleared| cleared.tool.take())
    });
    let Some(tool) = tool else {
        let why =
            "an `execute` listener changed or repeated the call; only what passed the guards runs, once";
        return Err(Error::Denied(why.to_owned()));
    };
    if scope.is_cancelled() {
        return Err(Error::Cancelled);
    }
    // A tool that ignores the cancel is left behind, holding a scope that confers nothing.
    let output = scope.until_cancelled(tool::run(tool.owner(), scope, call)).await??;
    // One that the provider refused would fail every later request of the session.
    if tool.owner().is_child() && output.content.iter().any(|block| matches!(block, Block::Image(_))) {
        return Err(Error::Denied(format!("plugin `{}` may return only text", tool.owner().id())));
    }
    Ok(output)
}
