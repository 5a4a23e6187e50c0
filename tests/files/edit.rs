//! What `edit` and `write` change, and what they leave alone.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::UNIX_EPOCH;

use super::{assert_refused, edit, read, reply, results, run, succeeded, utf_16, with, write};
use crate::support::{Rig, Script, assert_contains};

#[track_caller]
fn check(before: impl AsRef<[u8]>, old: &str, new: &str, after: impl AsRef<[u8]>) {
    let rig = Rig::new();
    rig.write("file", before);
    let [_, edited] = run(&rig, [read("file"), edit("file", old, new)]);
    succeeded(&edited);
    assert_eq!(rig.read_bytes("file").escape_ascii().to_string(), after.as_ref().escape_ascii().to_string());
}

#[test]
fn lines_joined_by_lf_match_a_crlf_file_and_new_lines_get_crlf() {
    check("one\r\ntwo\r\nthree\r\n", "one\ntwo", "one\nand\n2", "one\r\nand\r\n2\r\nthree\r\n");
}

#[test]
fn mixed_line_endings_all_stay_as_they_are() {
    check("a\nb word\r\nc\rd\n", "word", "text", "a\nb text\r\nc\rd\n");
    check("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n");
}

#[test]
fn a_carriage_return_that_the_model_sends_is_taken_literally() {
    check("a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n");
}

#[test]
fn a_bom_and_utf_16_are_kept() {
    check("\u{feff}first\nsecond\n", "first", "1st", "\u{feff}1st\nsecond\n");
    check(utf_16("first\r\n語\r\n"), "first\n", "é\n\n", utf_16("é\r\n\r\n語\r\n"));
}

#[test]
fn an_ascii_edit_keeps_the_bytes_of_an_unknown_encoding() {
    check(b"\xc4\xe3\xba\xc3\nx = 1\ncaf\xe9\n", "x = 1", "x = 2", b"\xc4\xe3\xba\xc3\nx = 2\ncaf\xe9\n");
}

#[test]
fn other_characters_are_written_only_in_an_encoding_that_was_named_and_has_them() {
    let rig = Rig::new();
    rig.write("file", b"caf\xe9 tea\n");
    let (accent, named) = (edit("file", "tea", "thé"), with(read("file"), "encoding", "latin1"));
    let [_, blind, _, foreign, edited] =
        run(&rig, [read("file"), accent.clone(), named, edit("file", "tea", "茶"), accent]);
    assert_refused(&blind, "`encoding`");
    assert_refused(&foreign, "lacks a character");
    succeeded(&edited);
    assert_eq!(rig.read_bytes("file"), b"caf\xe9 th\xe9\n");
}

#[test]
fn a_miss_names_the_nearest_line_and_how_it_differs() {
    let rig = Rig::new();
    let source = "fn main() {\n\tif ready {\n\t\tlaunch(3);\n\t}\n}\n";
    rig.write("file", source);
    let [shown, spaces, typo, nowhere] = run(
        &rig,
        [
            read("file"),
            edit("file", "if ready {\n        launch(3);", "go"),
            edit("file", "launch(4);", "go"),
            edit("file", "something else entirely", "go"),
        ],
    );
    assert_contains(&shown.text, "3: \t\tlaunch(3);");
    assert_refused(&spaces, "line 3, which differs only in whitespace");
    assert_refused(&spaces, "the file indents it with 2 tabs, old_string with 8 spaces");
    assert_refused(&typo, "line 3.\n  the file has:   \"\\t\\tlaunch(3);\"");
    assert_refused(&nowhere, "Nothing there is close");
    assert_eq!(rig.read("file"), source);
}

#[test]
fn the_end_of_a_file_stays_as_it_was() {
    check("a\nb", "a", "c", "c\nb");
    check("a\nb\n\n", "a", "c", "c\nb\n\n");
}

#[test]
fn a_loose_match_keeps_curly_quotes_and_trailing_blanks() {
    let before = "it’s  \nsay(“hi”, 1)  \nend\n";
    check(before, "say(\"hi\", 1)\nend", "say(\"hi\", 2)\nend", "it’s  \nsay(“hi”, 2)  \nend\n");
}

#[test]
fn one_exact_match_beats_look_alikes() {
    check("“a”\n\"a\"\n“a” \n", "\"a\"", "\"b\"", "“a”\n\"b\"\n“a” \n");
}

#[test]
fn several_matches_are_refused_unless_all_are_meant() {
    let rig = Rig::new();
    rig.write("file", "x\ny\nx\n");
    let change = edit("file", "x", "$0x");
    let [_, one, empty, all] =
        run(&rig, [read("file"), change.clone(), edit("file", "", "z"), with(change, "replace_all", true)]);
    assert_refused(&one, "at lines 1, 3");
    assert_refused(&empty, "old_string is empty");
    succeeded(&all);
    assert_eq!(rig.read("file"), "$0x\ny\n$0x\n");
}

#[test]
fn modes_and_links_survive_and_a_read_only_file_is_refused() {
    let rig = Rig::new();
    for (name, mode) in [("script", 0o755), ("target", 0o644), ("first", 0o644), ("frozen", 0o444)] {
        fs::set_permissions(rig.write(name, "old\n"), Permissions::from_mode(mode)).unwrap();
    }
    symlink("target", rig.path("link")).unwrap();
    fs::hard_link(rig.path("first"), rig.path("second")).unwrap();
    let calls = ["script", "link", "first", "frozen"].map(|name| [read(name), edit(name, "old", "new")]);
    let [.., frozen] = results::<8>(&rig, Script::new().then(reply(calls.concat())));

    assert_refused(&frozen, "read-only");
    assert_eq!(["script", "target", "first", "second"].map(|name| rig.read(name)), ["new\n"; 4]);
    assert_eq!(rig.read("frozen"), "old\n");
    assert_eq!(fs::metadata(rig.path("script")).unwrap().permissions().mode() & 0o777, 0o755);
    assert!(rig.path("link").is_symlink());
}

#[test]
fn a_touched_file_can_be_edited_but_a_changed_one_must_be_read_again() {
    let rig = Rig::new();
    let [touched, changed] = ["touched", "changed"].map(|name| rig.write(name, "old 1\n"));
    let script = Script::new().then(reply([read("touched"), read("changed")])).then_with(move |_| {
        File::open(touched).unwrap().set_modified(UNIX_EPOCH).unwrap();
        // Neither the size nor the time gives this change away.
        let time = fs::metadata(&changed).unwrap().modified().unwrap();
        fs::write(&changed, "old 2\n").unwrap();
        File::open(changed).unwrap().set_modified(time).unwrap();
        let retry = edit("changed", "old", "new");
        reply([
            edit("touched", "old", "new"),
            retry.clone(),
            write("changed", "lost"),
            read("changed"),
            retry,
        ])
    });
    let [_, _, _, stale_edit, stale_write, _, _] = results(&rig, script);
    assert_refused(&stale_edit, "has changed since you read it");
    assert_refused(&stale_write, "has changed since you read it");
    assert_eq!([rig.read("touched"), rig.read("changed")], ["new 1\n", "new 2\n"]);
}

#[test]
fn only_what_was_read_or_written_can_be_changed_whatever_its_spelling() {
    let rig = Rig::new();
    let absolute = rig.write("seen", "old").display().to_string();
    rig.write("unseen", "old");
    let [overwritten, edited, ..] = run(
        &rig,
        [
            write("unseen", "new"),
            edit("unseen", "old", "new"),
            read("./seen"),
            write(&absolute, "new"),
            write("deep/er/made", "one\r\n"),
            edit("deep/er/made", "one", "two"),
            edit("deep/er/made", "two", "three"),
        ],
    );
    assert_refused(&overwritten, "you have not read it");
    assert_refused(&edited, "you have not read it");
    assert_eq!(["unseen", "seen", "deep/er/made"].map(|name| rig.read(name)), ["old", "new", "three\r\n"]);
}

#[test]
fn a_file_up_to_the_size_limit_is_edited_and_a_larger_one_is_refused() {
    let rig = Rig::new();
    let at_limit = format!("old\r\n{}", "a line of text\r\n".repeat((16 << 20) / 16 - 1));
    rig.write("large", &at_limit);
    rig.write("larger", format!("{at_limit}one line too many"));
    let [_, miss, edited, _, refused] = run(
        &rig,
        [
            read("large"),
            edit("large", "a line of test", "x"),
            edit("large", "old", "new"),
            read("larger"),
            edit("larger", "old", "new"),
        ],
    );
    assert_refused(&miss, "The nearest is line 2");
    succeeded(&edited);
    assert!(rig.read("large") == at_limit.replace("old", "new"));
    assert_refused(&refused, "up to 16 MiB");
}

#[test]
fn thousands_of_lines_are_replaced_by_any_number_of_others_and_keep_the_files_line_ends() {
    let lines =
        |word: &str, count: usize| -> String { (0..count).map(|n| format!("{word} {n}\n")).collect() };
    for (before, after) in
        [(50_000, 50_000), (50_000, 40_000), (1, 100_000), (100_000, 1), (0, 5000), (5000, 0)]
    {
        let [old, new] = [lines("old", before), lines("new", after)].map(|it| format!("first\n{it}last\n"));
        // The lines at either end are context, and keep an ending that the others lack.
        let saved = |text: &str| text.replace('\n', "\r\n").replace("st\r\n", "st\n");
        check(saved(&old), &old, &new, if before == 0 { new.clone() } else { saved(&new) });
    }
}

#[test]
fn millions_of_matches_and_of_lines_fit_in_the_tools_memory() {
    let rig = Rig::new();
    rig.write("file", "a\n".repeat(5_000_000));
    let every = with(edit("file", "a", "b"), "replace_all", true);
    let [_, ambiguous, edited] = run(&rig, [read("file"), edit("file", "a", "b"), every]);
    assert_refused(&ambiguous, "9, 10 and 4999990 more");
    succeeded(&edited);
    assert!(rig.read("file") == "b\n".repeat(5_000_000));
}
