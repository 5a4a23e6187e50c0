//! Wraps a program in the plugin that runs it, and speaks of places as the model wrote them.

use tenon_sdk::Error;
use tenon_sdk::compiler::Diagnostic;

pub const NAME: &str = "program";
const FILE: &str = "program.ts:";
const MARK: &str = "  // The program.";

pub struct Source<'a> {
    before: &'static str,
    code: &'a str,
    after: &'static str,
}

impl<'a> Source<'a> {
    pub fn new(runner: &'static str, code: &'a str) -> Self {
        let (before, after) = runner.split_once(MARK).expect("the runner has the mark");
        Self { before, code, after }
    }

    pub fn text(&self) -> String {
        [self.before, self.code, self.after].concat()
    }

    /// `None` for a line of the runner.
    fn place(&self, line: u32, column: u32) -> Option<String> {
        let line = (line as usize).checked_sub(self.before.matches('\n').count())?;
        (1..=self.code.split('\n').count()).contains(&line).then(|| format!("line {line}, column {column}"))
    }

    pub fn refusal(&self, diagnostics: &[Diagnostic]) -> Error {
        let lines = diagnostics.iter().map(|Diagnostic { line, column, message, .. }| {
            match (line, self.place(*line, *column)) {
                (0, _) => message.clone(),
                (_, Some(place)) => format!("{place}: {message}"),
                (_, None) => "at its end: a bracket or quote is not matched".to_owned(),
            }
        });
        let lines = lines.collect::<Vec<_>>().join("\n");
        Error::failed("SYNTAX_ERROR", format!("the program did not compile, and nothing ran:\n{lines}"))
    }

    /// Rewrites the frames of a trace, which the kernel may have put on one line.
    pub fn relocate(&self, error: Error) -> Error {
        if error == Error::Cancelled {
            return error;
        }
        let message = error.to_string();
        let mut parts = message.split("    at ");
        let mut text = parts.next().unwrap_or_default().trim_end().to_owned();
        for part in parts {
            let place = part.trim_end().trim_end_matches(')').rsplit_once(FILE).and_then(|(_, place)| {
                let (line, column) = place.split_once(':')?;
                Some(self.place(line.parse().ok()?, column.parse().ok()?))
            });
            match place {
                Some(Some(place)) => text.extend(["\n    at ", &place]),
                Some(None) => {}
                None => text.extend(["\n    at ", part.trim_end()]),
            }
        }
        Error::failed(error.code(), text)
    }
}
