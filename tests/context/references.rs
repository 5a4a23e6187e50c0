//! `@file` in a person's message.

use serde_json::json;

use super::assert_in_order;
use crate::support::{Rig, Run, Script, assert_contains};

fn ask(rig: &Rig, task: &str) -> (String, Run) {
    let run = rig.ask(Script::new().says("Done."), task);
    assert_eq!(run.answer(), "Done.");
    (run.last_request().user_text(), run)
}

#[test]
fn files_lines_and_folders_are_attached_after_the_message_as_it_was_typed() {
    let rig = Rig::new();
    rig.write("src/main.rs", "\u{feff}fn main() {}\r\n");
    rig.write("src/inner/lib.rs", "one\ntwo\nthree\nfour\n");
    rig.write("my notes.txt", "spaced");
    rig.write("说明.md", "wide");
    rig.write(rig.user_home.join("todo.txt"), "at home");
    let task = "See (@src/main.rs), @src/main.rs again, @src/inner/lib.rs:2-3. @\"my notes.txt\" 看@说明.md这个文件，@~/todo.txt @src/";

    let (text, run) = ask(&rig, task);
    let parts = [
        task,
        "1: fn main() {}\n<",
        "lines 2 to 3:\n2: two\n3: three\n<",
        "1: spaced",
        "1: wide",
        "1: at home",
        "inner/\nmain.rs\n",
    ];
    assert_in_order(&text, &parts);
    assert_eq!(run.stderr, "");
}

#[test]
fn addresses_handles_code_and_tool_results_attach_nothing() {
    let rig = Rig::new();
    rig.write("example.com", "the unnamed text");
    rig.write("pointer.txt", "@example.com");
    let task = "Mail ada@example.com or @ada about @types/node and `@example.com`\n```\n@example.com\n```";
    let run = rig.ask(Script::new().calls("read", json!({ "file_path": "pointer.txt" })).says("Done."), task);
    assert!(!run.last_request().text.contains("the unnamed text"));
    assert_eq!(run.stderr, "");
}

#[test]
fn what_cannot_be_attached_is_named_to_the_person_and_the_turn_goes_on() {
    let rig = Rig::new().patch("- { id: sandbox, config: { hidden: [secret.env] } }");
    rig.write("secret.env", "the secret");
    rig.write("program.bin", b"\x7fELF\0\0\0");
    rig.write("short.txt", "one\n");

    let (text, run) = ask(&rig, "@secret.env @program.bin @typo.rs, @short.txt#L5");
    assert!(!text.contains("The user named"), "{text}");
    let reasons = [
        "the sandbox hides",
        "neither text nor an image",
        "@typo.rs was not attached: there is no such",
        "only 1 lines",
    ];
    assert_in_order(&run.stderr, &reasons);
}

#[test]
fn a_large_file_is_cut_aloud_and_a_message_has_a_limit() {
    let rig = Rig::new();
    (1..=5).for_each(|number| _ = rig.write(format!("{number}.log"), "长 line\n".repeat(50_000)));
    let (text, run) = ask(&rig, "@1.log @2.log @3.log @4.log @5.log");
    assert_eq!(text.matches("It was cut here").count(), 4);
    assert!(text.len() < 270_000 && !text.contains('\u{fffd}'));
    assert_contains(&run.stderr, "1.log was attached; the agent can read the rest");
    assert_contains(&run.stderr, "@5.log was not attached: a message takes 20 files, and 256 KiB");
}

#[test]
fn an_image_is_attached_as_an_image() {
    let rig = Rig::new().env("ANTHROPIC_API_KEY", Rig::API_KEY);
    rig.write("shot.GIF", b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;");
    let run = rig.script(Script::new().says("Done.")).run(&[
        "run",
        "--model",
        "anthropic/claude-sonnet-5-6",
        "@shot.GIF",
    ]);
    assert_contains(&run.last_request().text, r#""media_type":"image/gif""#);
}

#[test]
fn no_jumble_of_signs_keeps_a_message_from_the_model() {
    let rig = Rig::new();
    rig.write("a", "one\ntwo\n");
    let odd =
        ["@", "@\"", "@a\\", "@a:0", "@a:2-1", "@a#L", "@a:99999999999999999999", "@a/a", "@a:1-4294967295"];
    let long = [format!("@{}", "长".repeat(5_000)), "@(".repeat(20_000)];
    let task = format!("{} {} `", odd.join(" "), long.join(" "));
    let (text, _) = ask(&rig, &task);
    assert_contains(&text, &task);
    assert_eq!(text.matches("1: one\n2: two").count(), 1);
}
