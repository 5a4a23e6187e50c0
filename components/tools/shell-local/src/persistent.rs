//! One shell for each agent, which keeps its folder and variables from script to script.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::process::{self, Child, Ending};
use tenon_sdk::types::{Captured, Finished, Script};
use tenon_sdk::{Changes, Error, PerAgent, Result, Scope, spawn_local};

use crate::capture::Capture;
use crate::progress::Progress;
use crate::{command, fresh, lasting};

/// A script may redirect its own output for good, so its end is reported through this descriptor.
const REPORTS: u8 = 87;
const STATUS_DIGITS: usize = 3;
const ENDED: &str = "[the shell has ended; the next command gets a new one, in the workspace]";
const RESTARTED: &str = "[the last shell had ended, so this is a new one, which began in the workspace]\n";

/// One for each ceiling, so that a shell is no way round a scope that was narrowed after it began.
pub static SHELLS: PerAgent<Rc<Mutex<Vec<Rc<Shell>>>>> = PerAgent::new();

pub struct Shell {
    child: Child,
    scope: Scope,
    /// Follows a NUL and leads the exit status of each script.
    mark: String,
    output: RefCell<Rc<Capture>>,
    progress: RefCell<Option<Rc<Progress>>>,
    /// Of the script that has just ended.
    status: Cell<Option<i32>>,
    ending: Cell<Option<Ending>>,
    changes: Changes,
}

pub async fn run(scope: &Scope, script: Script, progress: &Rc<Progress>) -> Result<Finished> {
    let lasting = match lasting::scope_for(scope) {
        Ok(lasting) if script.directory.is_none() => lasting,
        Ok(_) | Err(Error::Denied(_)) => return fresh::run(scope, script, progress).await,
        Err(error) => return Err(error),
    };
    command::check(&script.source)?;
    let shells = SHELLS.with(scope, |shells| shells.clone());
    let mut shells = scope.until_cancelled(shells.lock()).await?;
    let held = shells.iter().position(|shell| shell.scope.ceiling() == lasting.ceiling());
    let shell = match held.map(|index| shells.remove(index)) {
        Some(shell) if shell.ending.get().is_none() => shell,
        Some(_) => Shell::start(lasting, RESTARTED).await?,
        None => Shell::start(lasting, "").await?,
    };
    shells.push(shell.clone());
    shell.progress.replace(Some(progress.clone()));
    let finished = shell.run(scope, &script).await;
    shell.progress.take();
    // The result has said so.
    if finished.is_ok() && shell.ending.get().is_some() {
        shells.pop();
    }
    finished
}

impl Shell {
    async fn start(scope: Scope, greeting: &str) -> Result<Rc<Self>> {
        let source = format!("exec bash --noprofile --norc -O expand_aliases 2>&1 {REPORTS}>&1");
        let child = process::spawn_piped(&scope, command::bash(source, None)?, None).await?;
        let shell = Rc::new(Self {
            child,
            scope,
            mark: format!("{:016x}", RandomState::new().hash_one(())),
            output: Rc::new(Capture::new(Some("output"))).into(),
            progress: RefCell::default(),
            status: Cell::default(),
            ending: Cell::default(),
            changes: Changes::default(),
        });
        shell.keep(greeting.as_bytes());
        let followed = shell.clone();
        spawn_local(async move {
            let mut held = Vec::new();
            let sift = async |bytes: &[u8]| followed.sift(&mut held, bytes);
            followed.ending.set(Some(lasting::drain(&followed.child, &followed.scope, sift).await));
            followed.keep(&held);
            followed.changes.announce();
        });
        Ok(shell)
    }

    async fn run(&self, scope: &Scope, script: &Script) -> Result<Finished> {
        // The braces keep the report out of the trace of `set -x`.
        let line = format!(
            "eval '{}' </dev/null {REPORTS}>&-; {{ builtin printf '\\0%s%0{STATUS_DIGITS}d' {} $? >&{REPORTS}; }} 2>/dev/null\n",
            script.source.replace('\'', r"'\''"),
            self.mark
        );
        let answered = async {
            // If the shell has gone, its ending says so.
            self.child.write(line.into_bytes()).await.ok();
            self.changes.until(|| self.status.take().map(Ending::Code).or(self.ending.get())).await
        };
        let answer = scope.within(script.timeout_ms, answered).await;
        let (ending, timed_out) = match answer {
            Ok(Some(ending)) => (ending, false),
            _ => {
                self.child.kill().await;
                let ending = self.changes.until(|| self.ending.get()).await;
                answer?;
                (ending, true)
            }
        };
        let has_ended = self.ending.get().is_some();
        let mut output = self.output.replace(Rc::new(Capture::new(Some("output")))).take(scope, true).await;
        if has_ended {
            output.text += if output.text.is_empty() || output.text.ends_with('\n') { "" } else { "\n" };
            output.text += ENDED;
        }
        let no_errors = Captured { text: String::new(), omitted_bytes: 0, spill_file: None };
        Ok(fresh::finished(output, no_errors, ending, timed_out))
    }

    /// Takes reports out of the output. `held` is what may be the start of one.
    fn sift(&self, held: &mut Vec<u8>, bytes: &[u8]) {
        held.extend_from_slice(bytes);
        let mark = self.mark.as_bytes();
        loop {
            let is_report =
                |at: &usize| held[*at] == 0 && held[at + 1..].iter().zip(mark).all(|(a, b)| a == b);
            let start = (0..held.len()).find(is_report).unwrap_or(held.len());
            self.keep(&held[..start]);
            held.drain(..start);
            let Some(digits) = held.get(1 + mark.len()..1 + mark.len() + STATUS_DIGITS) else { return };
            self.status.set(String::from_utf8_lossy(digits).parse().ok());
            held.drain(..1 + mark.len() + STATUS_DIGITS);
            self.changes.announce();
        }
    }

    fn keep(&self, bytes: &[u8]) {
        self.output.borrow().push(bytes);
        self.progress.borrow().iter().for_each(|progress| progress.push(bytes));
    }
}
