//! What `read` shows.

use super::{assert_refused, read, run, succeeded, utf_16, with};
use crate::support::{Rig, assert_contains};

#[test]
fn files_with_a_bom_crlf_or_utf_16_read_like_clean_ones() {
    let rig = Rig::new();
    rig.write("clean", "héllo\n\tworld\n");
    rig.write("windows", "\u{feff}héllo\r\n\tworld\r\n");
    rig.write("wide", utf_16("héllo\r\n\tworld"));
    let names = ["clean", "windows", "wide"];
    for (name, result) in names.into_iter().zip(run(&rig, names.map(read))) {
        let content = "1: héllo\n2: \tworld\n\n(End of file, at line 2.)";
        let path = rig.path(name).display().to_string();
        assert_eq!(
            result.text,
            format!("<path>{path}</path>\n<type>file</type>\n<content>\n{content}\n</content>")
        );
    }
}

#[test]
fn a_file_in_another_encoding_says_so_and_reads_properly_once_it_is_named() {
    let rig = Rig::new();
    rig.write("gbk", b"\xc4\xe3\xba\xc3\n");
    rig.write("latin", b"caf\xe9\n");
    let named = |path, encoding| with(read(path), "encoding", encoding);
    let [unnamed, gbk, latin, unknown] =
        run(&rig, [read("gbk"), named("gbk", "GBK"), named("latin", "latin-1"), named("gbk", "morse")]);
    assert_contains(succeeded(&unnamed), "not UTF-8");
    assert_contains(&gbk.text, "1: 你好\n\n(End of file, at line 1.)\n</content>");
    assert_contains(&latin.text, "1: café\n");
    assert_refused(&unknown, "unknown encoding");
}

#[test]
fn a_long_file_comes_in_parts_that_say_where_to_go_on() {
    let rig = Rig::new();
    rig.write("long", (1..=2500).map(|n| format!("line {n}\n")).collect::<String>());
    let from = |offset: u64| with(read("long"), "offset", offset);
    let [first, rest, middle, beyond, greedy] = run(
        &rig,
        [read("long"), from(2001), with(from(7), "limit", 2), from(2501), with(from(1), "limit", 2001)],
    );
    assert_contains(&first.text, "2000: line 2000\n\n(Lines 1-2000 of 2500. Continue with offset=2001.)");
    assert_contains(&rest.text, "2500: line 2500\n\n(End of file");
    assert_contains(&middle.text, "<content>\n7: line 7\n8: line 8\n\n(Lines 7-8 of 2500.");
    assert_refused(&beyond, "past the end");
    assert_refused(&greedy, "2000");
}

#[test]
fn wide_lines_and_large_files_are_cut_and_say_so() {
    let rig = Rig::new();
    rig.write("bundle", format!("{}\nend\n", "語".repeat(1 << 20)));
    rig.write("log", format!("{}\n", "x".repeat(999)).repeat(20_000));
    let [bundle, log, end] = run(&rig, [read("bundle"), read("log"), with(read("log"), "offset", 20_000)]);
    let cut = format!("1: {}… [line cut at 2000 characters]\n2: end\n", "語".repeat(2000));
    assert_contains(&bundle.text, &format!("{cut}\n(End of file, at line 2.)\n</content>"));
    assert_contains(&log.text, "(Lines 1-51 of a large file. Continue with offset=52.)");
    assert_contains(&end.text, "(End of file, at line 20000.)");
}

#[test]
fn what_is_not_a_text_file_is_refused_with_the_reason() {
    let rig = Rig::new();
    rig.write("folder/binary", b"\x7fELF\0\0");
    rig.write("empty", "");
    rustix::fs::mkfifoat(rustix::fs::CWD, rig.path("pipe"), rustix::fs::Mode::RWXU).unwrap();
    let [absent, folder, binary, pipe, empty] =
        run(&rig, ["absent", "folder", "folder/binary", "pipe", "empty"].map(read));
    assert_refused(&absent, "does not exist");
    assert_refused(&folder, "a folder");
    assert_refused(&binary, "binary");
    assert_refused(&pipe, "not a regular file");
    assert_contains(succeeded(&empty), "The file is empty");
}
