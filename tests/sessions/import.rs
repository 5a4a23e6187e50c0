//! Logs of DeepSeek Harness. The real ones hold its prompts, so they are kept beside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{json_lines, resumed, session};
use crate::support::{Rig, Script, assert_contains};

fn real_logs() -> PathBuf {
    std::env::var_os("TENON_DSH_LOGS").expect("TENON_DSH_LOGS names a folder of logs that dsh wrote").into()
}

#[track_caller]
fn import(rig: &Rig, file: &Path) -> String {
    session(rig, &["import", file.to_str().unwrap()]).answer().to_owned()
}

/// Each block with its role, less the two things that Tenon's adapter adds for DeepSeek.
fn blocks(messages: &Value) -> Vec<String> {
    let all = messages.as_array().unwrap().iter().flat_map(|message| {
        let blocks = message["content"].as_array().unwrap().iter().filter(|block| block["thinking"] != "");
        blocks.map(|block| {
            let mut block = block.clone();
            block.sort_all_objects();
            format!("{} {block}", message["role"]).replace(r#""text":"Error: "#, r#""text":""#)
        })
    });
    all.collect()
}

#[test]
#[ignore = "needs TENON_DSH_LOGS"]
fn a_real_log_resumes_in_any_folder_with_the_history_that_dsh_sent() {
    let folder = real_logs();
    for (case, file) in [
        ("plain", "session.v4.jsonl.zstd"),
        ("compaction-subagent", "session.v4.jsonl.zstd"),
        ("compaction-subagent/child", "session.v4.jsonl.zstd"),
        ("killed", "after-resume.jsonl.zstd"),
    ] {
        let rig = Rig::new();
        let id = import(&rig, &folder.join(case).join(file));
        let request: Value =
            serde_json::from_slice(&fs::read(folder.join(case).join("last-request.json")).unwrap()).unwrap();
        let expected = blocks(&request["messages"]);

        let mut command = rig.script(Script::new().says("ok")).command(&["run", "--resume", &id, "more"]);
        let run = rig.start(command.current_dir(&rig.user_home).stdin(Stdio::null())).finish();
        assert_eq!((run.answer(), run.requests.len()), ("ok", 1));
        assert_eq!(blocks(&run.last_request().body["messages"])[..expected.len()], expected, "{case}");
        session(&rig, &["verify", &id]).assert_code(0);
        assert_contains(session(&rig, &["show", &id, "--step", "1.1"]).answer(), "from system-prompt");
        assert!(!session(&rig, &["replay", &id]).answer().is_empty());
    }
}

#[test]
#[ignore = "needs TENON_DSH_LOGS"]
fn a_real_log_that_was_killed_is_closed_and_nothing_runs() {
    let folder = real_logs();
    let rig = Rig::new();
    let run = resumed(&rig, &import(&rig, &folder.join("killed/session.v4.jsonl.zstd")));
    assert_eq!(
        run.tool_results().iter().map(|result| result.is_error).collect::<Vec<_>>(),
        [false, true, true]
    );
    let log = rig.log();
    let codes: Vec<_> =
        log.data_of("tool/result")[1..].iter().map(|result| &result["error"]["code"]).collect();
    assert_eq!(codes, ["TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED"]);
    assert_eq!(fs::read_dir(&rig.workspace).unwrap().count(), 0);
}

#[test]
#[ignore = "needs TENON_DSH_LOGS"]
fn real_logs_keep_their_title_and_lineage() {
    let folder = real_logs();
    let rig = Rig::new();
    let [child, parent] = ["compaction-subagent/child", "compaction-subagent"]
        .map(|case| import(&rig, &folder.join(case).join("session.v4.jsonl.zstd")));
    let family = json_lines(&rig, &["trace", &child]);
    assert_eq!([&family[0]["id"], &family[0]["title"], &family[1]["id"]], [&*parent, "Demo task", &child]);
}

/// A log in dsh's format, one line to an item.
pub fn invented() -> Vec<String> {
    let message = |role, text| json!({ "role": role, "content": [{ "type": "text", "text": text }], "source": { "kind": role } });
    let events = [
        ("permission/preset", json!({ "preset": "danger-full-access" })),
        ("turn/start", json!({ "turn": 1 })),
        ("user/message", message("user", "cut HALF, whole PAIR")),
        ("developer/message", json!({ "message": message("developer", "a tool was added") })),
        ("assistant/message", json!({ "message": message("assistant", "noted") })),
        ("turn/end", json!({ "turn": 1, "reason": { "kind": "completed" } })),
    ];
    let events = events.into_iter().enumerate().map(|(seq, (kind, data))| {
        let mut event = json!({ "type": kind, "seq": seq, "time": 1, "data": data });
        if kind.ends_with("/message") {
            event["surfaceOp"] = "append".into();
        }
        event
    });
    let header =
        json!({ "type": "session", "version": 4, "id": "old", "createdAt": 1, "agentPreset": "cordis" });
    let line = |value: Value| {
        format!("{value}\n").replace("HALF", r"\ud83d").replace("PAIR", r"\ud83d\ude00 \\ud83d")
    };
    [header].into_iter().chain(events).map(line).collect()
}

pub fn frames(lines: &[String]) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(3).unwrap();
    compressor.include_checksum(true).unwrap();
    lines.iter().flat_map(|line| compressor.compress(line.as_bytes()).unwrap()).collect()
}

#[test]
fn an_odd_or_torn_log_imports_and_confers_no_permission() {
    let (text, packed) = (invented().concat(), frames(&invented()));
    for (bytes, is_torn) in [
        (text.as_bytes(), false),
        (&packed, false),
        (&text.as_bytes()[..text.len() - 9], true),
        (&packed[..packed.len() - 9], true),
    ] {
        let rig = Rig::new();
        rig.write("log", bytes);
        let imported = session(&rig, &["import", "log"]);
        assert_eq!(imported.stderr.contains("unfinished write"), is_torn, "{}", imported.stderr);

        let outside = json!({ "file_path": rig.root.join("outside"), "content": "x" });
        let run =
            rig.script(Script::new().calls("write", outside).says("ok")).run(&["run", "--continue", "more"]);
        assert_contains(&run.last_request().user_text(), "cut \u{fffd}, whole 😀 \\ud83d\na tool was added");
        assert!(run.tool_results()[0].is_error && !rig.root.join("outside").exists());
    }
}

#[test]
fn a_file_that_cannot_be_imported_is_named_and_leaves_nothing() {
    let (rig, text) = (Rig::new(), invented().concat());
    let mut damaged = frames(&invented());
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    for (bytes, message) in [
        (Vec::new(), "does not start with the header"),
        (vec![0xFF; 100], "neither zstd nor UTF-8"),
        (text.replace(r#""version":4"#, r#""version":5"#).into(), "format version 5"),
        (text.replace(r#""seq":4"#, r#""seq":9"#).into(), "seq 9 where 4 was due"),
        (damaged, "is damaged"),
        (zstd::encode_all(&vec![b' '; 33 << 20][..], 1).unwrap(), "over 32 MiB"),
    ] {
        rig.write("log", bytes);
        assert_contains(&session(&rig, &["import", "log"]).assert_code(1).stderr, message);
        assert!(rig.log_files().is_empty());
    }
}

#[test]
fn a_file_longer_than_what_is_read_at_once_imports_whole() {
    let (rig, lines) = (Rig::new(), invented());
    let blank = " ".repeat((50 << 20) / lines.len()) + "\n";
    let padded: Vec<_> = lines.iter().flat_map(|line| [line.clone(), blank.clone()]).collect();
    let [short, long] = [lines, padded].map(|lines| {
        let id = import(&rig, &rig.write("log", lines.concat()));
        json_lines(&rig, &["show", &id]).remove(0)["events"].as_u64().unwrap()
    });
    assert_eq!(short, long);
}
