//! Replacing one string by another, leaving every byte alone that the change does not concern.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem, memrchr};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use crate::folding::{Folded, Folding};

const LISTED_LINES: usize = 10;
/// Lining up two texts takes time in the square of how many lines they have together.
const MAX_LINED_UP: usize = 4096;

pub struct Matches {
    pub count: usize,
    /// The lines on which the first few begin.
    pub lines: Vec<usize>,
}

pub struct Replaced {
    pub text: Vec<u8>,
    pub matches: Matches,
    /// `old` was found only once quotes and trailing blanks were disregarded.
    pub loose: bool,
}

pub enum Miss {
    NotFound,
    Ambiguous(Matches),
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
        let matches = find(&text, &old.bytes, all);
        if matches.count == 0 || old.bytes == new.bytes {
            continue;
        }
        if matches.count > 1 && !all {
            return Err(Miss::Ambiguous(matches));
        }
        let starts = memmem::find_iter(&text.bytes, &old.bytes);
        let line_ends = (folding != Folding::None).then(|| LineEnds::of(text.original));
        let text = splice(&text, starts, &changes(&old.bytes, &new), line_ends, max_bytes)?;
        return Ok(Replaced { text, matches, loose: folding == Folding::Typography });
    }
    Err(Miss::NotFound)
}

fn find(text: &Folded, old: &[u8], all: bool) -> Matches {
    let mut found = memmem::find_iter(&text.bytes, old);
    let mut starts: Vec<_> = found.by_ref().take(LISTED_LINES).collect();
    // `aa` is in `aaa` twice, which leaves open which one is meant.
    if let ([only], false) = (starts.as_slice(), all) {
        let after = only + 1;
        starts.extend(memmem::find(&text.bytes[after..], old).map(|offset| after + offset));
    }
    // Folding keeps every line feed.
    let line_of = |&start: &usize| memchr_iter(b'\n', &text.bytes[..start]).count() + 1;
    Matches { count: starts.len() + found.count(), lines: starts.iter().map(line_of).collect() }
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
    for operation in line_up(&old_lines, &new_lines) {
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

/// In very long texts, all between the first and the last line that differ counts as changed.
fn line_up(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    let (head, tail) = shared_ends(old, new);
    let (old_len, new_len) = (old.len() - head - tail, new.len() - head - tail);
    if old_len + new_len <= MAX_LINED_UP {
        return capture_diff_slices(Algorithm::Myers, old, new);
    }
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: head },
        DiffOp::Replace { old_index: head, old_len, new_index: head, new_len },
    ]
}

/// How many items two sequences share at their start, and how many more at their end.
pub fn shared_ends<T: PartialEq>(a: &[T], b: &[T]) -> (usize, usize) {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (head, tail)
}

/// With `line_ends`, each new line ends as the line that it is put into does.
fn splice(
    text: &Folded,
    starts: impl Iterator<Item = usize>,
    changes: &[Change],
    mut line_ends: Option<LineEnds>,
    max_bytes: usize,
) -> Result<Vec<u8>, Miss> {
    let (mut result, mut copied) = (Vec::with_capacity(text.original.len()), 0);
    for start in starts {
        for (range, replacement) in changes {
            let range = text.unfold(start + range.start..start + range.end);
            result.extend(&text.original[copied..range.start]);
            copied = range.end;
            let crlf = line_ends.as_mut().is_some_and(|ends| ends.is_crlf_at(range.start));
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

/// To be asked of offsets in ascending order.
struct LineEnds<'a> {
    text: &'a [u8],
    /// The first line feed from the last offset on.
    next: Option<usize>,
    last: Option<usize>,
}

impl<'a> LineEnds<'a> {
    fn of(text: &'a [u8]) -> Self {
        Self { text, next: memchr(b'\n', text), last: memrchr(b'\n', text) }
    }

    /// A last line with no end goes by the line before it.
    fn is_crlf_at(&mut self, offset: usize) -> bool {
        if self.next.is_some_and(|feed| feed < offset) {
            self.next = memchr(b'\n', &self.text[offset..]).map(|distance| offset + distance);
        }
        self.next.or(self.last).is_some_and(|feed| self.text[..feed].ends_with(b"\r"))
    }
}
