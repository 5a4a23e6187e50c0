//! What a terminal sends, and what it is sent.

use crate::Target;
use crate::input::{piece_sizes, text, text_pieces};
use crate::sources::draw::markdown;
use crate::sources::draw::text::Line;
use crate::sources::escape;
use crate::sources::keys::{Decoder, Key};
use crate::sources::screen::Screen;
use crate::sources::stream::Stream;

const SEQUENCES: &str = "\x1b¦\x1b[¦\x1bO¦\x1b]¦\x1b[200~¦\x1b[201~¦\x1b[<¦\x1b[M¦\x1b[?¦;¦:¦0¦1¦13¦57399¦99999¦A¦C¦D¦G¦K¦M¦R¦u¦~¦\x07¦\x08¦133;D;¦\x7f";

pub const MARKUP: &str = "\n\n¦# ¦> ¦- ¦1. ¦999999999. ¦    ¦  ¦*¦**¦_¦~~¦`¦```¦```rust\n¦```sh\n¦```diff\n¦~~~¦|¦|-|-|\n¦|:-:|\n¦|a|b|\n¦---\n¦===\n¦[¦]¦](¦)¦![¦[x] ¦<¦>¦<div>¦<!--¦-->¦&#27;¦&#10;¦\\¦\"¦'¦/*¦//¦https://example.com¦javascript:¦long words that wrap ¦。¦\x1b[31m¦\u{fe0f}¦\u{200d}¦🇩";

pub const KEYS: Target = Target {
    name: "keys",
    words: SEQUENCES,
    check: |input| {
        // A line break with more text in the same read is taken for a paste, by design.
        let typed: Vec<_> = input.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
        let is_enter = |key: &Key| matches!(key, Key::Enter | Key::Newline);
        let whole = Decoder::default().feed(&typed);
        for size in piece_sizes(typed.len()).into_iter().filter(|_| !whole.iter().any(is_enter)) {
            let mut decoder = Decoder::default();
            assert!(typed.chunks(size).flat_map(|piece| decoder.feed(piece)).eq(whole.iter().cloned()));
        }
        Decoder::default().feed(input);

        let pasted = text(input).replace("\x1b[201~", "").replace('\r', "\n");
        let keys = Decoder::default().feed(format!("\x1b[200~{pasted}\x1b[201~").as_bytes());
        assert!(pasted.contains("\x1b[201~") || keys == [Key::Paste(pasted)], "a paste pressed keys");
    },
};

fn shown(line: &Line) -> String {
    let mut shown = String::new();
    line.write(&mut shown, false);
    shown
}

#[track_caller]
fn assert_harmless(shown: &str) {
    assert!(!shown.contains(|it: char| it.is_control() || it == '\u{202e}'), "{shown:?} drives the terminal");
}

pub const MARKDOWN: Target = Target {
    name: "markdown",
    words: MARKUP,
    check: |input| {
        for columns in [0, 24, 200] {
            for line in markdown::render(&text(input), columns) {
                assert_harmless(&shown(&line));
                assert!(columns < 200 || line.width() <= columns, "{:?} is too wide", shown(&line));
            }
        }
    },
};

pub const STREAM: Target = Target {
    name: "stream",
    words: MARKUP,
    check: |input| {
        // A link's definition may come after the blocks that use it have been printed.
        // The library takes a lone carriage return for the end of a line in some places only.
        let reply = text(input).replace("\r\n", "\n").replace('\r', "").replace("]:", "]");
        let printed = |size| {
            let (mut stream, mut rows) = (Stream::default(), Vec::new());
            for piece in text_pieces(&reply, size) {
                stream.text += piece;
                rows.extend(stream.advance(40, usize::MAX));
            }
            rows.extend(stream.advance(40, 0));
            // Gaps and the reply's mark may fall otherwise round a block that shows nothing.
            let words = rows.iter().map(shown).collect::<String>();
            words.replace([' ', '•'], "")
        };
        let whole = markdown::render(&reply, 38).iter().map(shown).collect::<String>();
        for size in piece_sizes(reply.len()) {
            assert_eq!(printed(size), whole.replace([' ', '•'], ""), "in pieces of {size}");
        }
    },
};

pub const ESCAPE: Target = Target {
    name: "escape",
    words: "\x1b[2J¦\x7f¦\u{85}¦\u{2028}¦\\¦\"",
    check: |input| {
        let text = text(input);
        let is_layout = |it: char| matches!(it, '\n' | '\t');
        let spelt = escape::printable(&text).replace("\r\n", "\n");
        assert!(!spelt.contains(|it: char| it.is_control() && !is_layout(it)), "{spelt:?}");
        assert!(!escape::glimpse(&text, 9).contains(|it: char| it.is_control() && it != '\t'));

        let line = escape::json_line(&serde_json::to_string(&text).unwrap());
        assert!(!line.trim_end_matches('\n').contains(|it: char| it.is_control() || it == '\u{2028}'));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    },
};

pub const SCREEN: Target = Target {
    name: "screen",
    words: SEQUENCES,
    check: |input| {
        // The shell hands over whole characters.
        let printed = text(input);
        let read = |size| {
            let (mut parser, mut screen) = (vte::Parser::new(), Screen::default());
            text_pieces(&printed, size).for_each(|piece| parser.advance(&mut screen, piece.as_bytes()));
            screen.since(0).collect::<Vec<_>>()
        };
        let lines = read(printed.len());
        piece_sizes(printed.len()).into_iter().for_each(|size| assert_eq!(read(size), lines));
        for line in lines {
            assert!(line.chars().count() <= 1000 && !line.contains(|it: char| it.is_control() && it != '\t'));
        }
    },
};
