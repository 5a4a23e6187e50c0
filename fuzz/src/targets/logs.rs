//! Session logs, Tenon's and dsh's.

// Its items are visible to its parent alone.
#[path = "../../../runtime/os/src/store/frames.rs"]
#[allow(dead_code, reason = "only the parsing is used")]
mod frames;

use std::io::Write;

use serde_json::Value;
use tenon_log::State;
use tenon_log::header::HeaderLine;
use tenon_sdk::futures::FutureExt;

use self::frames::{FrameReader, FrameWriter};
use crate::Target;
use crate::input::{NEXT, text};
use crate::sources::{dsh, unpack::Unpacker};

/// A journal made from an input, and one change to it. The first three bytes choose the change.
struct Damaged {
    appends: Vec<String>,
    /// Where each append's frame ends.
    ends: Vec<usize>,
    file: Vec<u8>,
    at: usize,
    is_cut: bool,
}

impl Damaged {
    fn new(input: &[u8]) -> Option<Self> {
        let (&[high, low, flip], rest) = input.split_first_chunk()?;
        let appends: Vec<_> = text(rest).split(NEXT).map(|it| format!("{}\n", Value::from(it))).collect();
        let (mut writer, mut file, mut ends) = (FrameWriter::new().unwrap(), Vec::new(), Vec::new());
        for append in &appends {
            file.extend(writer.encode(append).unwrap());
            ends.push(file.len());
        }
        let (at, is_cut) = (usize::from(u16::from_be_bytes([high, low])) % file.len(), flip % 2 == 0);
        if is_cut {
            file.truncate(at)
        } else {
            file[at] ^= flip
        }
        Some(Self { appends, ends, file, at, is_cut })
    }

    /// The appends that lie wholly before the change.
    fn sound(&self) -> String {
        self.appends[..self.ends.partition_point(|end| *end <= self.at)].concat()
    }

    /// A reader gives no other text than was written, and passes over nothing but the last append.
    #[track_caller]
    fn check(&self, read: &str, is_refused: bool) {
        assert!(self.appends.concat().starts_with(read) && read.len() >= self.sound().len(), "read {read:?}");
        let all_but_last = self.appends[..self.appends.len() - 1].concat();
        assert!(self.is_cut || is_refused || read.len() >= all_but_last.len(), "damage passed for a crash");
    }
}

pub const FRAMES: Target = Target {
    name: "frames",
    words: "\0\0\0\0¦repeated repeated repeated ¦\x1f",
    check: |input| {
        let read = |bytes: &[u8]| {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(bytes).unwrap();
            let (mut reader, mut read) = (FrameReader::default(), String::new());
            loop {
                match reader.read(&file) {
                    Ok(Some(more)) => read += &more,
                    end => break (read, end.is_err()),
                }
            }
        };
        read(&[&zstd::zstd_safe::MAGICNUMBER.to_le_bytes(), input].concat());
        let Some(journal) = Damaged::new(input) else { return };
        let (text, is_refused) = read(&journal.file);
        journal.check(&text, is_refused);
        assert!(!(journal.is_cut && is_refused), "a crash passed for damage");
    },
};

pub const UNPACK: Target = Target {
    name: "unpack",
    words: "\0\0\0\0¦repeated repeated repeated ¦\x1f¦{\"a\":¦}",
    check: |input| {
        let read = |bytes: &[u8]| {
            crate::files::CONTENT.set(bytes.to_vec());
            let (mut unpacker, mut read) =
                (Unpacker::open("log").now_or_never().unwrap().unwrap(), String::new());
            loop {
                match unpacker.next_lines().now_or_never().unwrap() {
                    Ok(Some(more)) => read += &more,
                    end => break (read, end.is_err()),
                }
            }
        };
        assert!(input.starts_with(read(input).0.as_bytes()) || input.starts_with(b"(\xb5"));
        read(&[&zstd::zstd_safe::MAGICNUMBER.to_le_bytes(), input].concat());
        // With its first bytes changed, a file is taken for plain text.
        let Some(journal) = Damaged::new(input).filter(|journal| journal.at >= 4) else { return };
        let (text, is_refused) = read(&journal.file);
        journal.check(&text, is_refused);
    },
};

const EVENTS: &str = r#"{"type":"turn/start","data":{"turn":4294967295}}
¦{"type":"step/start","data":{"turn":1,"step":1}}
¦{"type":"step/end","data":{}}
¦{"type":"turn/end","data":{"reason":{"kind":"completed"}}}
¦{"type":"tool/call","data":{"callId":"c"}}
¦{"type":"user/message","data":{"role":"user","content":[{"type":"text","text":"u"}],"source":{"kind":"user"}}¦{"type":"assistant/message","data":{"message":{"role":"assistant","content":[{"type":"tool-call","id":"c","name":"n","arguments":"{}"}],"source":{"kind":"model","provider":"deepseek-official"}}}¦{"type":"tool/result","data":{"message":{"role":"tool","toolCallId":"c","content":[{"attachment":1,"type":"image"}],"source":{"kind":"tool"}}}¦{"type":"developer/message","data":{"message":{"content":[],"source":{"kind":"x"}}}¦}
¦,"surfaceOp":"append"}
¦,"surfaceOp":{"op":"replace","startSeq":0,"endSeq":1}}
¦,"surfaceOp":{"op":"replace","startSeq":2,"endSeq":0}}
¦{"type":"other","data":¦{"type":"session","version":4,"id":"¦"¦\ud83d¦\ude00¦\\¦\u+d83¦null¦[]"#;

pub const RECORDS: Target = Target {
    name: "records",
    words: EVENTS,
    check: |input| {
        let describe = |state: &mut State| state.checkpoint().ok();
        let (mut state, mut resumed) = (State::default(), None);
        let input = text(input);
        for line in input.split('\n') {
            _ = HeaderLine::decode("id", line);
            let line = line.replacen('{', &format!(r#"{{"seq":{},"#, state.next_seq), 1);
            let is_taken = state.apply(&line).is_ok();
            if let Some(resumed) = &mut resumed {
                assert_eq!(State::apply(resumed, &line).is_ok(), is_taken);
            } else if state.next_seq == 3 {
                resumed = describe(&mut state).map(|text| State::restore(&text).expect("a checkpoint reads"));
            }
        }
        if let Some(resumed) = &mut resumed {
            assert_eq!(describe(resumed), describe(&mut state), "a resume from a checkpoint differs");
        }
    },
};

pub const DSH: Target = Target {
    name: "dsh",
    words: EVENTS,
    check: |input| {
        for line in text(input).lines() {
            let imported = dsh::event(line, &mut 0);
            if let Ok(value) = serde_json::from_str::<Value>(line) {
                let is_changed =
                    line.contains("developer") || line.contains("official") || line.contains("\\u");
                let unchanged = value.to_string();
                assert!(imported.as_ref().is_ok_and(|it| is_changed || *it == unchanged));
                _ = dsh::header(value);
            }
            assert!(imported.is_err() || imported.is_ok_and(|it| !it.contains('\n')));
        }
    },
};
