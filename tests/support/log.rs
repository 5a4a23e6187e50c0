//! Session logs, decoded without any of Tenon's own code.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

#[derive(Debug)]
pub struct Log {
    pub path: PathBuf,
    pub text: String,
    pub header: Value,
    pub events: Vec<Value>,
}

impl Log {
    pub fn read(path: &Path) -> Self {
        let text = String::from_utf8(zstd::decode_all(fs::File::open(path).unwrap()).unwrap()).unwrap();
        let mut events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Self { path: path.to_owned(), header: events.remove(0), events, text }
    }

    pub fn id(&self) -> &str {
        self.header["id"].as_str().unwrap()
    }

    pub fn types(&self) -> Vec<&str> {
        self.events.iter().map(|event| event["type"].as_str().unwrap()).collect()
    }

    /// The `data` of each event of one type.
    pub fn data_of(&self, kind: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["type"] == kind).map(|event| &event["data"]).collect()
    }
}

pub(super) fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.to_string_lossy().ends_with(".jsonl.zstd") {
        return vec![path.to_owned()];
    }
    fs::read_dir(path).into_iter().flatten().flat_map(|entry| files_under(&entry.unwrap().path())).collect()
}
