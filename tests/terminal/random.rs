//! Seeded jumbles of Markdown and of keys, which must leave the UI running.

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::screen::Screen;
use super::trickle::trickle;
use super::{CTRL_C, CTRL_O};
use crate::support::Rig;

const MARKDOWN: &[&str] = &[
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "    ",
    "\t",
    "- ",
    "999999999. ",
    "> ",
    "# ",
    "```",
    "```rust\n",
    "~~~sql\n",
    "---",
    "|",
    "|a|乙|\n|-:|:-:|\n",
    "**",
    "_",
    "`",
    "~~",
    "[",
    "](",
    ")",
    "![",
    "<b>",
    "<!--",
    "- [x] ",
    "&#27;",
    "\\",
    "\"",
    "'",
    "/*",
    "word",
    "中文。",
    "👩‍👩‍👧",
    "e\u{301}",
    "\u{301}",
    "\u{200b}",
    "\x1b[2J",
    "\0",
];
const KEYS: &[&str] = &[
    "a",
    " ",
    "中",
    "👩‍👩‍👧",
    "\u{301}",
    "\u{100000}",
    "@",
    "/",
    "\t",
    "\n",
    "\x7f",
    "\x1b[3~",
    "\x1b[A",
    "\x1b[B",
    "\x1b[C",
    "\x1b[D",
    "\x1bb",
    "\x1bf",
    "\x1bd",
    "\x01",
    "\x05",
    "\x0b",
    "\x15",
    "\x17",
    "\x19",
    "\x1f",
    "\x1b[200~1\r2\r3\r4\r5\r6\r7\r8\r9\x1b[201~",
    "\x1b[200~a b\x1b\t长长长长长长\x1b[201~",
];

fn jumble(parts: &'static [&'static str], count: usize) -> Vec<&'static str> {
    vec(select(parts), count).new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

#[test]
fn any_markdown_streams_at_any_width() {
    let pieces: Vec<_> = jumble(MARKDOWN, 3000).chunks(100).map(<[_]>::concat).collect();
    let (rig, allow) = trickle(&pieces);
    let mut screen = Screen::start(&rig, &[]);
    screen.enter("go");
    for columns in [7, 33, 2, 80, 12].into_iter().cycle().take(pieces.len() - 1) {
        allow.send(()).unwrap();
        let drawn = screen.resize(columns, 12).output.len();
        screen.until("another frame", |screen| screen.output.len() > drawn);
    }
    drop(allow);
    screen.resize(80, 24).sees("% cached").press(CTRL_O).sees("q closes").press("q").quit();
}

#[test]
fn any_keys_edit_a_narrow_composer() {
    let rig = Rig::new();
    rig.write("a 中/a.txt", "");
    let mut screen = Screen::start(&rig, &[]);
    screen.resize(14, 8);
    for (round, keys) in jumble(KEYS, 2000).chunks(50).enumerate() {
        screen.press(&keys.concat()).paste(&format!("\n#{round}#")).sees(&format!("#{round}#"));
    }
    screen.resize(80, 24).press(CTRL_C).quit();
}
