//! Wraps a program in a module, and speaks of places as the model wrote them.

use tenon_sdk::Error;
use tenon_sdk::compiler::Diagnostic;

pub const NAME: &str = "program";
const FILE: &str = "program.ts:";
const RUNNER_FILE: &str = "runner.ts:";

pub struct Source<'a> {
    parameters: &'static str,
    code: &'a str,
}

impl<'a> Source<'a> {
    pub fn new(parameters: &'static str, code: &'a str) -> Self {
        Self { parameters, code }
    }

    /// The program starts on the second line, in a block, so that it may declare its parameters' names again.
    pub fn text(&self) -> String {
        format!(
            "export const apply = () => async function ({}) {{ {{\n{}\n}} }};",
            self.parameters, self.code
        )
    }

    /// `None` for a line of the wrapping.
    fn place(&self, line: u32, column: u32) -> Option<String> {
        let line = (line as usize).checked_sub(1)?;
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
                None if part.contains(RUNNER_FILE) => {}
                None => text.extend(["\n    at ", part.trim_end()]),
            }
        }
        Error::failed(error.code(), text)
    }
}
