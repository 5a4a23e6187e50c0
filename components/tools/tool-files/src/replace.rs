//! Replacing one string by another, leaving every byte alone that the change does not concern.

use std::ops::Range;

use memchr::{memchr_iter, memmem};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::folding::{Folded, Folding};

pub struct Replaced {
    pub text: Vec<u8>,
    /// The line on which each match began.
    pub lines: Vec<usize>,
    /// `old` was found only once quotes and trailing blanks were disregarded.
    pub loose: bool,
}

pub enum Miss {
    NotFound,
    /// The lines on which the matches begin.
    Ambiguous(Vec<usize>),
    /// The result would exceed the given size.
    TooLarge,
}

/// The strictest way of matching that finds `old` at all is used, so one exact match beats any
/// number of look-alikes. `old` must not be empty.
pub fn replace(text: &[u8], old: &str, new: &str, all: bool, max_bytes: usize) -> Result<Replaced, Miss> {
    // `read` shows no carriage returns, so a model that sends one means it.
    let literal = (old.contains('\r') || new.contains('\r')).then_some(Folding::None);
    for folding in literal.into_iter().chain([Folding::LineEnds, Folding::Typography]) {
        let [text, old, new] = [text, old.as_bytes(), new.as_bytes()].map(|bytes| folding.apply(bytes));
        let starts = find(&text.bytes, &old.bytes, all);
        if starts.is_empty() || old.bytes == new.bytes {
            continue;
        }
        let line_ends = LineEnds::of(text.original);
        let lines = starts.iter().map(|&start| line_ends.line_of(text.unfold(start..start).start)).collect();
        if starts.len() > 1 && !all {
            return Err(Miss::Ambiguous(lines));
        }
        let line_ends = (folding != Folding::None).then_some(&line_ends);
        let text = splice(&text, &starts, &changes(&old.bytes, &new), line_ends, max_bytes)?;
        return Ok(Replaced { text, lines, loose: folding == Folding::Typography });
    }
    Err(Miss::NotFound)
}

fn find(text: &[u8], old: &[u8], all: bool) -> Vec<usize> {
    let mut starts: Vec<_> = memmem::find_iter(text, old).collect();
    // `aa` is in `aaa` twice, which leaves open which one is meant.
    if let ([only], false) = (starts.as_slice(), all) {
        let after = only + 1;
        starts.extend(memmem::find(&text[after..], old).map(|offset| after + offset));
    }
    starts
}

/// A range of the folded old string, and what takes its place.
type Change<'a> = (Range<usize>, &'a [u8]);

/// Only what differs between the strings is rewritten. The context around it stays as the file has
/// it, with its own line ends, quotes and blanks.
fn changes<'a>(old: &[u8], new: &Folded<'a>) -> Vec<Change<'a>> {
    let [old_lines, new_lines] =
        [old, &new.bytes].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let length = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
    let (mut old_at, mut new_at, mut changes) = (0, 0, Vec::new());
    for operation in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (tag, removed, added) = operation.as_tag_tuple();
        let (removed, added) = (&old_lines[removed], &new_lines[added]);
        let pairs = if removed.len() == added.len() {
            removed.iter().zip(added).map(|(removed, added)| (removed.len(), added.len())).collect()
        } else {
            vec![(length(removed), length(added))]
        };
        for (removed, added) in pairs {
            let (old_end, new_end) = (old_at + removed, new_at + added);
            if tag != DiffTag::Equal {
                let (head, tail) = shared_ends(&old[old_at..old_end], &new.bytes[new_at..new_end]);
                let replacement = &new.original[new.unfold(new_at + head..new_end - tail)];
                changes.push((old_at + head..old_end - tail, replacement));
            }
            (old_at, new_at) = (old_end, new_end);
        }
    }
    changes
}

/// How many bytes two texts share at their start, and how many more at their end.
pub fn shared_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (head, tail)
}

/// With `line_ends`, each new line ends as the line that it is put into does.
fn splice(
    text: &Folded,
    starts: &[usize],
    changes: &[Change],
    line_ends: Option<&LineEnds>,
    max_bytes: usize,
) -> Result<Vec<u8>, Miss> {
    let (mut result, mut copied) = (Vec::with_capacity(text.original.len()), 0);
    for start in starts {
        for (range, replacement) in changes {
            let range = text.unfold(start + range.start..start + range.end);
            result.extend(&text.original[copied..range.start]);
            copied = range.end;
            let crlf = line_ends.is_some_and(|ends| ends.is_crlf_at(range.start));
            for line in replacement.split_inclusive(|&byte| byte == b'\n') {
                match line.strip_suffix(b"\n") {
                    Some(body) if crlf && !body.ends_with(b"\r") => result.extend([body, b"\r\n"].concat()),
                    _ => result.extend(line),
                }
            }
            if result.len() + text.original.len() - copied > max_bytes {
                return Err(Miss::TooLarge);
            }
        }
    }
    result.extend(&text.original[copied..]);
    Ok(result)
}

struct LineEnds<'a> {
    text: &'a [u8],
    feeds: Vec<usize>,
}

impl<'a> LineEnds<'a> {
    fn of(text: &'a [u8]) -> Self {
        Self { text, feeds: memchr_iter(b'\n', text).collect() }
    }

    fn line_of(&self, offset: usize) -> usize {
        self.feeds.partition_point(|&feed| feed < offset) + 1
    }

    /// A last line with no end goes by the line before it.
    fn is_crlf_at(&self, offset: usize) -> bool {
        let feed = self.feeds.get(self.line_of(offset) - 1).or(self.feeds.last());
        feed.is_some_and(|&feed| self.text[..feed].ends_with(b"\r"))
    }
}
