//! From a fuzzer's bytes to a parser's input.

use std::fmt::Debug;

/// Separates the arguments of a parser that has several.
pub const NEXT: &str = "\x1f";
/// Every target has these words too.
const COMMON: [&str; 14] =
    [NEXT, " ", "\n", "\r\n", "\r", "\t", "a", "é", "好", "👩‍💻", "\u{301}", "\u{feff}", "\u{9b}", "\u{202e}"];
const RAW: u8 = 0xFF;

pub struct Target {
    pub name: &'static str,
    /// Pieces of its language, with `¦` between them.
    pub words: &'static str,
    /// Panics if a property does not hold.
    pub check: fn(&[u8]),
}

impl Target {
    /// ASCII stands for itself, `RAW` for the byte after it, and any other byte for a word.
    pub fn spell(&self, choices: &[u8]) -> Vec<u8> {
        let words: Vec<_> = self.words.split('¦').chain(COMMON).collect();
        let (mut input, mut choices) = (Vec::new(), choices.iter().copied());
        while let Some(choice) = choices.next() {
            match choice {
                ..0x80 => input.push(choice),
                RAW => input.extend(choices.next()),
                _ => input.extend(words[usize::from(choice - 0x80) % words.len()].bytes()),
            }
        }
        input
    }
}

pub fn text(input: &[u8]) -> String {
    String::from_utf8_lossy(input).into_owned()
}

/// Those that are missing are empty.
pub fn texts<const N: usize>(input: &[u8]) -> [String; N] {
    let whole = text(input);
    let mut parts = whole.splitn(N, NEXT).map(String::from);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// Sizes to cut an input into. A long one gets a bounded number of pieces.
pub fn piece_sizes(length: usize) -> [usize; 3] {
    [1, 3, 7].map(|size| size * (1 + length / 256))
}

/// What `read` makes of the whole input, which it must also make of it in pieces.
#[track_caller]
pub fn however_cut<T: PartialEq + Debug>(input: &[u8], read: impl Fn(std::slice::Chunks<u8>) -> T) -> T {
    let whole = read(input.chunks(input.len().max(1)));
    for size in piece_sizes(input.len()) {
        assert_eq!(read(input.chunks(size)), whole, "in pieces of {size}");
    }
    whole
}

/// Pieces of about `size` bytes that cut no character.
pub fn text_pieces(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.ceil_char_boundary(size.min(text.len())));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
