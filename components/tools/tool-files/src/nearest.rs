//! Saying where a string that was not found comes closest, and how it differs there.

use std::cmp::Reverse;
use std::collections::VecDeque;

use crate::replace::shared_ends;

/// The place is chosen by this many of the string's first lines.
const PROBE_LINES: usize = 12;
const QUOTED_CHARS: usize = 200;

pub fn explain(text: &str, old: &str) -> Option<String> {
    let wanted: Vec<_> = old.lines().collect();
    let probe: Vec<_> = wanted.iter().take(PROBE_LINES).map(|line| line.trim()).collect();
    let (best, start) = best_start(text, &probe)?;
    if best * 3 < probe.iter().map(|line| line.len()).sum() {
        return None;
    }

    // The string may begin and end in the middle of a line.
    let fits =
        |index: usize, line: &str| match (index == 0, index + 1 == wanted.len() && !old.ends_with('\n')) {
            (true, true) => line.contains(wanted[index]),
            (true, false) => line.ends_with(wanted[index]),
            (false, true) => line.starts_with(wanted[index]),
            (false, false) => line == wanted[index],
        };
    let (index, line) =
        (0..wanted.len()).zip(text.lines().skip(start)).find(|(index, line)| !fits(*index, line))?;
    Some(format!(
        "The nearest is line {}{}.\n  the file has:   {}\n  old_string has: {}",
        start + index + 1,
        whitespace_difference(line, wanted[index]).unwrap_or_default(),
        quote(line),
        quote(wanted[index]),
    ))
}

/// The first line at which `probe` fits best, after its score.
fn best_start(text: &str, probe: &[&str]) -> Option<(usize, usize)> {
    // The scores of the starts that the next line may still add to, the latest first.
    let (mut open, mut best) = (VecDeque::new(), None);
    let mut close = |(score, start)| best = best.max(Some((score, Reverse(start))));
    for (index, line) in text.lines().map(str::trim).enumerate() {
        open.push_front((0, index));
        for ((score, _), wanted) in open.iter_mut().zip(probe) {
            *score += likeness(wanted, line);
        }
        if open.len() >= probe.len() {
            open.pop_back().map(&mut close);
        }
    }
    open.into_iter().for_each(close);
    best.map(|(score, Reverse(start))| (score, start))
}

fn likeness(wanted: &str, line: &str) -> usize {
    let (head, tail) = shared_ends(wanted.as_bytes(), line.as_bytes());
    // Of two lines that hold all that is wanted, the one that holds nothing else is nearer.
    head + tail + usize::from(wanted == line)
}

fn whitespace_difference(line: &str, wanted: &str) -> Option<String> {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    if !squeeze(line).contains(&squeeze(wanted)) || wanted.trim().is_empty() {
        return None;
    }
    let (has, sent) = (indentation(line), indentation(wanted));
    let detail = format!(": the file indents it with {has}, old_string with {sent}");
    Some(format!(", which differs only in whitespace{}", if has == sent { "" } else { &detail }))
}

fn indentation(line: &str) -> String {
    let blanks = &line[..line.len() - line.trim_start().len()];
    let parts: Vec<_> = [('\t', "tab"), (' ', "space")]
        .into_iter()
        .map(|(blank, name)| (blanks.matches(blank).count(), name))
        .filter(|&(count, _)| count > 0)
        .map(|(count, name)| format!("{count} {name}{}", if count == 1 { "" } else { "s" }))
        .collect();
    if parts.is_empty() { "nothing".to_owned() } else { parts.join(" and ") }
}

fn quote(line: &str) -> String {
    match line.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}…", &line[..end]),
        None => format!("{line:?}"),
    }
}
