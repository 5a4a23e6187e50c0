//! Reads the errors out of `rustc --error-format=json`.

use std::collections::HashSet;

use serde::Deserialize;

use crate::script::Diagnostic;

const MAX_ERRORS: usize = 10;
const MAX_MESSAGE_CHARACTERS: usize = 1000;

#[derive(Deserialize)]
struct Message {
    message: String,
    level: String,
    spans: Vec<Span>,
    children: Vec<Message>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    column_start: u32,
    is_primary: bool,
    label: Option<String>,
    suggested_replacement: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    /// Where the macro was called.
    span: Span,
}

/// The first few errors, each at its place in `file`.
pub(super) fn errors(printed: &str, file: &str) -> Vec<Diagnostic> {
    let messages = printed.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok());
    let errors = messages.filter(|it| it.level == "error" && !it.message.starts_with("aborting due to"));
    // One mistake in a macro's argument is reported for each use that the macro makes of it.
    let mut seen = HashSet::new();
    let errors = errors.filter(|error| seen.insert((error.message.clone(), error.place(file).0)));
    errors.take(MAX_ERRORS).map(|error| error.into_diagnostic(file)).collect()
}

/// What a compiler that died printed instead of a diagnostic.
pub(super) fn last_words(printed: &str) -> String {
    shortened(printed.lines().find(|line| !line.is_empty() && !line.starts_with('{')).unwrap_or_default())
}

impl Message {
    fn primary(&self) -> Option<&Span> {
        self.spans.iter().find(|span| span.is_primary)
    }

    /// The line and column in `file`, also of an error inside a macro that is called there.
    fn place(&self, file: &str) -> (u32, u32) {
        let mut callers =
            std::iter::successors(self.primary(), |span| span.expansion.as_ref().map(|it| &it.span));
        let place = callers.find(|span| span.file_name == file);
        place.map_or((0, 0), |span| (span.line_start, span.column_start))
    }

    fn into_diagnostic(self, file: &str) -> Diagnostic {
        let (line, column) = self.place(file);
        let mut parts = vec![self.message.clone()];
        parts.extend(self.primary().and_then(|span| span.label.clone()));
        for child in &self.children {
            let suggestion = child.spans.iter().find_map(|span| span.suggested_replacement.as_deref());
            let suggestion =
                suggestion.filter(|text| !text.is_empty()).map(|text| format!(": `{}`", text.trim()));
            parts.push(format!("{}: {}{}", child.level, child.message, suggestion.unwrap_or_default()));
        }
        Diagnostic { file: file.to_owned(), line, column, message: shortened(&parts.join("; ")) }
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
