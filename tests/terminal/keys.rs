//! Writing a message.

use super::screen::{IDLE, Screen};
use super::{CTRL_C, DOWN, ENTER, ESC, TAB, UP, replies, sent};
use crate::support::Rig;

#[test]
fn a_paste_after_chinese_is_sent_only_with_enter_and_exactly() {
    let rig = Rig::new();
    let lines: String = (1..=30).map(|number| format!("\t第 {number} 行  /quit \n")).collect();
    let mut screen = Screen::start(rig.script(replies(&["Seen."])), &[]);
    screen.press("请看").paste(&lines).press("!").sees("┃ 请看[pasted 30 lines]!");
    assert_eq!(rig.model.request_count(), 0);
    screen.press(ENTER).sees("Seen.").quit();
    assert_eq!(sent(&rig), [format!("请看{lines}!")]);
}

#[test]
fn a_terminal_that_does_not_bracket_a_paste_sends_nothing_early_either() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["Seen."])), &[]);
    screen.press("one\r二\rthree\r").sees("┃ one\n┃ 二\n┃ three\n┃\n").press(ENTER).sees("Seen.").quit();
    assert_eq!(sent(&rig), ["one\n二\nthree\n"]);
}

#[test]
fn what_an_input_method_commits_arrives_whole_and_in_order() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["Seen."])), &[]);
    screen.press("a你好世界").sees("┃ a你好世界");
    // A read may end in the middle of a character, and Esc may come right before one.
    let bytes = "b再见".as_bytes();
    screen.terminal.send(&bytes[..3]);
    screen.sees("世界b").terminal.send(&bytes[3..]);
    screen.sees("b再见").press("\x1bé").sees("再见é");
    assert_eq!(screen.emulator.cursor().col, "┃ a".chars().count() + 8 + 1 + 4 + 1);
    screen.press(ENTER).sees("Seen.").quit();
    assert_eq!(sent(&rig), ["a你好世界b再见é"]);
}

#[test]
fn the_keys_of_readline_edit_several_lines() {
    let rig = Rig::new();
    let mut screen = Screen::start(&rig, &[]);
    for (keys, shown) in [
        ("one two", "one two"),
        ("\x17", "one"),
        ("\x01\x19 ", "two one"),
        ("\x05\x1b[13;2u三四", "two one\n┃ 三四"),
        ("\x1b[D\x1b[A+", "tw+o one\n┃ 三四"),
        ("\x0b", "tw+\n┃ 三四"),
        ("\x1f", "tw+o one\n┃ 三四"),
        ("\x1b[B\x05e\u{301}\x7f\x7f", "tw+o one\n┃ 三"),
        ("\\\r", "tw+o one\n┃ 三\n┃"),
        ("\x15\x15x\x1bby", "tw+o one\n┃ yx"),
    ] {
        screen.press(keys).sees(&format!("\n┃ {shown}\n\n"));
    }
    screen.press(CTRL_C).quit();
    assert_eq!(rig.model.request_count(), 0);
}

#[test]
fn history_outlasts_the_process_and_can_be_searched() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["One.", "Two.", "Three."])), &[]);
    screen.ask("alpha task", "One.").ask("beta task", "Two.").ask(" private", "Three.");
    screen.press("draft").press(UP).sees("┃  private").press(DOWN).sees("┃ draft").press("\x15").quit();

    let mut screen = Screen::start(&rig, &[]);
    screen.press(UP).sees("┃ beta task").press("\x12").sees("1 of 2").press("alp").sees("1 of 1");
    screen.press(ENTER).sees("\n┃ alpha task\n").press(CTRL_C).quit();
}

#[test]
fn files_complete_after_an_at_sign_without_the_ignored_ones() {
    let rig = Rig::new();
    for path in ["src/统计/stats.rs", "src/main.rs", "target/stats.o", "my notes.txt"] {
        rig.write(path, "");
    }
    rig.write(".gitignore", "target\n");
    let mut screen = Screen::start(&rig, &[]);
    screen.press("请看@stats").sees("› src/统计/stats.rs");
    assert!(!screen.text().contains("stats.o"));
    screen.press(TAB).sees("┃ 请看@src/统计/stats.rs\n").press("@notes").sees("› my notes.txt");
    screen.press(ENTER).sees("stats.rs @\"my notes.txt\"\n").press("@src").sees("› src/\n");
    screen.press(ESC).loses("› src/").press(CTRL_C).quit();
}

#[test]
fn commands_complete_with_those_of_plugins_and_a_path_is_no_command() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["A file."])), &[]);
    screen.press("/comp").sees("› /compact").press("\x15/hel").sees("› /help").press(ENTER).sees("Shift-Tab");
    screen.enter("/nonsense").sees("/nonsense is not one of the commands");
    screen.ask("/etc/hosts is what?", "A file.").quit();
    assert_eq!(sent(&rig), ["/etc/hosts is what?"]);
}

#[test]
fn a_paste_past_the_limit_is_refused_whole_and_stray_sequences_type_nothing() {
    let rig = Rig::new();
    let mut screen = Screen::start(&rig, &[]);
    screen.paste(&"x".repeat(3 << 19)).sees("A paste may have 1 MB").sees(IDLE);
    screen.press("\x1b[?62;4c\x1b[I\x1b[15~\x1b[<0;3;4Mok").sees("\n┃ ok\n").press(CTRL_C).quit();
}
