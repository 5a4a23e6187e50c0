//! The terminal UI in a real pseudo-terminal, read through a terminal emulator.

mod asking;
mod drawing;
mod keys;
mod modes;
mod plain;
mod random;
mod screen;
mod sessions;
mod setup;
mod trickle;
mod working;

use serde_json::{Value, json};

use crate::support::{Rig, Script};

const ENTER: &str = "\r";
const TAB: &str = "\t";
const ESC: &str = "\x1b";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const CTRL_C: &str = "\x03";
const CTRL_O: &str = "\x0f";

fn replies(texts: &[&str]) -> Script {
    texts.iter().fold(Script::new(), |script, text| script.says(text))
}

/// A command that prints `started`, then runs until the file `go` exists.
fn gated_command() -> Value {
    json!({ "command": "echo star''ted; until [ -e go ]; do sleep 0.02; done" })
}

/// Takes a grant from the UI's row.
fn withdraw(rig: &Rig, grant: &str) {
    let profile =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../presets/profiles/terminal.yml"));
    let profile = profile.unwrap().replace(&format!("{grant}: true"), &format!("{grant}: false"));
    rig.write(rig.home.join("profiles/terminal.yml"), profile);
}

/// What the person sent in the latest session, message by message.
fn sent(rig: &Rig) -> Vec<String> {
    let log = rig.logs().pop().unwrap();
    let typed = log.data_of("user/message").into_iter().filter(|message| message["source"]["kind"] == "user");
    typed.map(|message| message["content"][0]["text"].as_str().unwrap().to_owned()).collect()
}
