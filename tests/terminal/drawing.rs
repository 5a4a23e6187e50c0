//! What replies and tool calls look like, and that the terminal's history stays sound.

use avt::Color;
use serde_json::json;

use super::screen::{IDLE, Screen};
use super::trickle::trickle;
use super::{CTRL_C, CTRL_O, replies};
use crate::support::{Reply, Rig, Script, assert_contains};

const MARKDOWN: &str = "# Title\n\nSome **bold** words, and [a link](https://example.com).\n\n\
    1. first\n2. second\n   - inner\n\n3. third\n\n\
    ```rust\nfn main() {\n\n    let name = \"世界\"; // greets\n}\n```\n\n\
    | Name | 数量 |\n|---|--:|\n| 苹果 | 1 |\n| a longer one | 200 |\n\n> quoted\n\nThe end.";
const RENDERED: &str = "\
• Title

  Some bold words, and a link (https://example.com).

  1. first
  2. second
     - inner
  3. third

    fn main() {

        let name = \"世界\"; // greets
    }

  Name          数量
  ────────────  ────
  苹果             1
  a longer one   200

  │ quoted

  The end.
";

fn colour(screen: &Screen, text: &str) -> Option<Color> {
    screen.pen(text).foreground()
}

#[test]
fn markdown_is_laid_out_and_code_is_highlighted() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&[MARKDOWN])), &[]);
    assert_contains(&screen.ask("go", "The end.").text(), RENDERED);
    assert!(
        screen.pen("bold").is_bold() && !screen.pen("words").is_bold() && screen.pen("// greets").is_faint()
    );
    assert_eq!([colour(&screen, "fn main"), colour(&screen, "name =")], [Some(Color::Indexed(5)), None]);
}

#[test]
fn a_reply_that_streams_word_by_word_ends_as_it_would_have_looked_whole() {
    let pieces: Vec<_> = MARKDOWN.split_inclusive([' ', '\n']).map(String::from).collect();
    let (rig, allow) = trickle(&pieces);
    let mut screen = Screen::start(&rig, &[]);
    screen.resize(80, 9).enter("go");
    for piece in &pieces {
        allow.send(()).unwrap();
        let drawn = screen.output.len();
        screen.until("another frame", |screen| screen.output.len() > drawn || piece == "end.");
    }
    assert_contains(&screen.sees("The end.").sees(IDLE).text(), &format!("› go\n\n{RENDERED}\n┃"));
}

#[test]
fn streaming_never_touches_what_has_scrolled_off_nor_clears_the_screen() {
    let lines: Vec<_> = (0..60).map(|number| format!("- 第 {number} 项 ends\n")).collect();
    let (rig, allow) = trickle(&lines);
    let mut screen = Screen::start(&rig, &[]);
    let mut history = screen.enter("go").history();
    for line in &lines {
        allow.send(()).unwrap();
        let now = screen.sees(line.trim_end()).history();
        assert!(now.starts_with(&history), "the history changed:\n{}", screen.text());
        history = now;
    }
    let text = screen.sees(IDLE).text();
    assert!(history.len() > 40 && lines.iter().all(|line| text.matches(&**line).count() == 1), "{text}");
    assert!(!text.contains("Working") && text.matches("% context").count() == 1, "{text}");
    for wipe in ["\x1b[2J", "\x1b[3J", "\x1b[H", "\x1b[?1049h", "\x1bc"] {
        assert!(!screen.output.contains(wipe), "{wipe:?} was sent");
    }
}

#[test]
fn three_columns_with_chinese_on_the_screen_lose_nothing() {
    let pieces = ["你好世界，", "这是一段中文。\n\n| 甲 | 乙 |\n|-|-|\n| 丙 | 丁 |\n\n", "> - 结束"];
    let (rig, allow) = trickle(&pieces.map(String::from));
    let mut screen = Screen::start(&rig, &[]);
    allow.send(()).unwrap();
    screen.enter("开始").sees("你好世界").press("草稿文字").sees("┃ 草稿文字");
    for size in [(3, 24), (1, 1), (3, 2)] {
        let drawn = screen.resize(size.0, size.1).output.len();
        screen.until("it has drawn again", |screen| screen.output.len() > drawn);
    }
    drop(allow);
    screen.sees("束").resize(80, 24).sees("┃ 草稿文字").sees("% context").press(CTRL_C).quit();
    let text = screen.text().replace([' ', '\n'], "");
    assert_contains(&text, "这是一段中文。甲:丙乙:丁");
}

#[test]
fn a_narrower_window_keeps_the_transcript_and_shows_the_composer_once() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["Kept above."])), &[]);
    let draft = "草稿 draft ".repeat(12) + "end";
    screen.ask("go", "Kept above.").press(&draft).sees("end").resize(40, 24);
    screen.sees(&format!("• Kept above.\n\n┃ {}草稿\n┃ draft", "草稿 draft ".repeat(3)));
    assert_eq!(screen.text().matches("draft").count(), 12, "{}", screen.text());
}

#[test]
fn escapes_from_a_tool_or_the_model_are_shown_and_not_obeyed() {
    let rig = Rig::new();
    rig.write(
        "evil",
        "\x1b[?1049h\x1b[2Jone\n\x1bé two\n\x1b[31mred\x1b[0m\n10%\r100%\n\x1b]0;title\x07\u{9b}2J\n",
    );
    let reply = "Say \x1b[?1049h and &#27;[2J and \u{202e}this.";
    let mut screen = Screen::start(
        rig.script(Script::new().calls("bash", json!({ "command": "cat evil" })).says(reply)),
        &[],
    );
    let text = screen.ask("go", "this.").text();
    assert_contains(&text, "  │ ␛[?1049h␛[2Jone\n  │ ␛é two\n  │ red\n  │ 100%\n  │ ␛]0;title␇\\u{9b}2J\n");
    assert_contains(&text, "Say ␛[?1049h and ␛[2J and \\u{202e}this.");
    assert!(
        ["\x1b[?1049", "\x1b[2J", "\x1b]", "\u{9b}"].iter().all(|escape| !screen.output.contains(escape))
    );
    screen.quit();
}

fn edit_script(rig: &Rig) -> &Rig {
    rig.write("a.txt", "keep\nold line\n");
    let edit = json!({ "file_path": "a.txt", "old_string": "old line", "new_string": "new line" });
    rig.script(
        Script::new().calls("read", json!({ "file_path": "a.txt" })).calls("edit", edit).says(MARKDOWN),
    )
}

#[test]
fn an_edit_shows_as_a_coloured_diff() {
    let rig = Rig::new();
    let mut screen = Screen::start(edit_script(&rig), &[]);
    screen.ask("go", "The end.").sees("✓ Edit a.txt · +1 -1\n  1   keep\n  2 - old line\n  2 + new line\n");
    assert_eq!(
        ["old line", "new line"].map(|line| colour(&screen, line)),
        [1, 2].map(|it| Some(Color::Indexed(it)))
    );
}

#[test]
fn no_color_means_no_styling_at_all() {
    let rig = Rig::new().env("NO_COLOR", "1");
    let mut screen = Screen::start(edit_script(&rig), &[]);
    screen.ask("go", "The end.").sees("2 + new line").press(CTRL_O).sees("q closes").press("q").quit();
    let styles =
        |sequence: &str| sequence.trim_start_matches(|it: char| !it.is_alphabetic()).starts_with('m');
    assert!(!screen.output.split("\x1b[").any(styles), "{:?}", screen.output);
}

#[test]
fn reasoning_and_long_output_are_folded_until_ctrl_o() {
    let rig = Rig::new();
    let first = Reply::new()
        .thinking("First idea.\nSecond idea.", "s")
        .call("bash", json!({ "command": "seq 101 112" }));
    let mut screen = Screen::start(rig.script(Script::new().then(first).says("Done.")), &[]);
    let folded = screen.ask("go", "Done.").text();
    assert_contains(
        &folded,
        "∴ Thought: First idea.…\n\n✓ Run seq 101 112\n  │ … 7 earlier lines\n  │ 108\n",
    );
    screen.press(CTRL_O).sees("Second idea.").sees("│ 101\n").press("q").loses("Second idea.");
    assert_eq!(screen.text(), folded);
}

#[test]
fn the_status_line_has_the_model_the_permission_the_context_and_the_cost() {
    let prices = "{ deepseek/chosen: { input: 1000, output: 2000 } }";
    let rig = Rig::new().patch(&format!(
        "- id: app-terminal\n  config: {{ prices: {prices} }}\n\
         - id: llm\n  config: {{ models: {{ '*': {{ context-window: 100000 }} }} }}"
    ));
    let usage = json!({ "input_tokens": 1000, "cache_read_input_tokens": 9000 });
    let body = Reply::new().text("Hello.").with_usage(usage);
    let mut screen = Screen::start(rig.script(Script::new().then(body)), &["--model", "deepseek/chosen"]);
    screen
        .ask("go", "Hello.")
        .sees("  deepseek/chosen · workspace-write · 10% context · 90% cached · $10.01\n");
}

#[test]
fn a_warning_from_the_host_joins_the_transcript() {
    let rig = Rig::new();
    let mut screen = Screen::start(&rig, &[]);
    screen.press("draft").sees("┃ draft");
    rig.write(rig.home.join("patch.yml"), "- id: no-such-row\n  disabled: true\n");
    screen.sees("! error: the change was not applied");
    assert_eq!(screen.text().matches("draft").count(), 1, "{}", screen.text());
}
