//! The words of a question. Every line of the asker's own is marked, so none can pass for the host's.

use tenon_os::{Ceiling, Error, Result};

use super::{Level, wit};

/// A subject is shown whole or not at all.
const MAX_SUBJECT_BYTES: usize = 16 << 10;
/// Other texts are cut, so that they cannot push the subject off the screen.
const MAX_ASIDE_CHARACTERS: usize = 400;
const MAX_ACTION_CHARACTERS: usize = 200;

pub fn question(asker: &str, wish: &wit::Wish, held: &Ceiling, raise: Option<&Level>) -> Result<String> {
    let wit::Wish::Act(wit::Act { action, subject, detail, reason, .. }) = wish;
    if subject.len() > MAX_SUBJECT_BYTES || action.chars().count() > MAX_ACTION_CHARACTERS {
        let message = format!("this is too long to put to a person; keep it under {MAX_SUBJECT_BYTES} bytes");
        return Err(Error::failed("QUESTION_TOO_LONG", message));
    }
    let mut lines = vec![format!("Plugin `{}` asks you to allow {}:", visible(asker), visible(action))];
    let subject: Vec<_> = subject.split('\n').map(|line| format!("  | {}", visible(line))).collect();
    let count = subject.len();
    lines.extend(subject);
    lines.extend((count > 1).then(|| format!("That is {count} lines.")));
    lines.extend(detail.as_deref().map(|detail| format!("With: {}", aside(detail))));
    lines.extend(reason.as_deref().map(|reason| format!("The asker's reason, unchecked: {}", aside(reason))));
    lines.push(match raise {
        None => "It would run with the permissions that it has now.".to_owned(),
        Some(level) => format!("It would run with {}: {}.", level.name, gain(held, &level.ceiling)),
    });
    Ok(lines.join("\n"))
}

fn gain(held: &Ceiling, wanted: &Ceiling) -> String {
    if wanted.unconfined {
        return "no sandbox, so it can read and change your files and use the network".to_owned();
    }
    let roots = wanted.writable.iter().filter(|root| !held.can_write(root));
    let mut gains: Vec<_> =
        roots.map(|root| format!("write in {}", visible(&root.to_string_lossy()))).collect();
    gains.extend((wanted.network && !held.network).then(|| "use the network".to_owned()));
    format!("it can also {}", gains.join(" and "))
}

fn aside(text: &str) -> String {
    match text.char_indices().nth(MAX_ASIDE_CHARACTERS) {
        Some((end, _)) => format!("{} [and {} more bytes]", visible(&text[..end]), text.len() - end),
        None => visible(text),
    }
}

/// Spells out what a terminal would obey, reorder or not show, line breaks included.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '\'' | '"' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}
