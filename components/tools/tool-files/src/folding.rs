//! Text with the differences that a model cannot see taken out, and the way back to its bytes.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    None,
    /// CRLF counts as LF.
    LineEnds,
    /// Besides, curly quotes count as straight ones and blanks at the end of a line as nothing.
    Typography,
}

pub struct Folded<'a> {
    pub original: &'a [u8],
    pub bytes: Vec<u8>,
    /// Matching offsets in `bytes` and in `original`, just after each piece that was folded.
    anchors: Vec<(usize, usize)>,
}

impl Folding {
    pub fn apply(self, original: &[u8]) -> Folded<'_> {
        let mut folded = Folded { original, bytes: Vec::with_capacity(original.len()), anchors: Vec::new() };
        if self == Self::None {
            folded.bytes.extend(original);
            return folded;
        }
        let mut line_start = 0;
        for line in original.split_inclusive(|&byte| byte == b'\n') {
            let ended = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n"));
            let mut body = ended.unwrap_or(line);
            if self == Self::Typography {
                while let (Some(_), [rest @ .., b' ' | b'\t']) = (ended, body) {
                    body = rest;
                }
                folded.push_straightened(body, line_start);
            } else {
                folded.bytes.extend(body);
            }
            line_start += line.len();
            match line.len() - body.len() {
                0 => {}
                1 => folded.bytes.push(b'\n'),
                _ => folded.push_folded(b'\n', line_start),
            }
        }
        folded
    }
}

impl Folded<'_> {
    /// The part of the original that a range of `bytes` stands for.
    pub fn unfold(&self, range: Range<usize>) -> Range<usize> {
        let unfold = |offset| {
            let passed = self.anchors.partition_point(|&(anchor, _)| anchor <= offset);
            let (anchor, original) = self.anchors[..passed].last().copied().unwrap_or_default();
            original + (offset - anchor)
        };
        unfold(range.start)..unfold(range.end)
    }

    fn push_straightened(&mut self, text: &[u8], offset: usize) {
        let mut rest = text;
        loop {
            let (quote, after) = match rest {
                [] => return,
                [0xE2, 0x80, 0x98 | 0x99, after @ ..] => (b'\'', after),
                [0xE2, 0x80, 0x9C | 0x9D, after @ ..] => (b'"', after),
                [byte, after @ ..] => {
                    self.bytes.push(*byte);
                    rest = after;
                    continue;
                }
            };
            rest = after;
            self.push_folded(quote, offset + text.len() - rest.len());
        }
    }

    fn push_folded(&mut self, byte: u8, original_end: usize) {
        self.bytes.push(byte);
        self.anchors.push((self.bytes.len(), original_end));
    }
}
