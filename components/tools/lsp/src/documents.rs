//! Keeps the files that a server has open the same as those on disk, whoever changed them.

use serde_json::{Value, json};
use tenon_sdk::{Error, Result, Scope, fs, text};

use crate::client::{Client, Verdict};
use crate::places::uri_of;

/// Past this, the one that was used longest ago is closed.
const MAX_OPEN: usize = 24;
const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Default)]
pub struct Documents {
    /// Each path and text. The last was used last.
    open: Vec<(String, String)>,
    /// One count for all, so that a file that is opened again repeats no version.
    version: u64,
}

pub async fn read(scope: &Scope, path: &str) -> Result<String> {
    let content = fs::read(scope, path.to_owned(), 0, MAX_FILE_BYTES + 1).await?;
    if content.size() > MAX_FILE_BYTES {
        let message = format!("{path} is over {} MiB, too large for a language server", MAX_FILE_BYTES >> 20);
        return Err(Error::failed("FS_TOO_LARGE", message));
    }
    Ok(text::decode(&content.to_vec()))
}

pub fn identifier(path: &str) -> Value {
    json!({ "uri": uri_of(path) })
}

/// Opens `path` too, and returns its text.
pub async fn synchronize(scope: &Scope, client: &Client, path: &str) -> Result<String> {
    let mut documents = client.documents.lock().await;
    let others = documents.open.iter().map(|(other, _)| other.clone()).filter(|other| other != path);
    let others: Vec<_> = others.collect();
    for (index, other) in others.iter().enumerate() {
        match read(scope, other).await {
            Ok(text) if others.len() - index < MAX_OPEN => documents.update(client, other, text),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            _ => documents.close(client, other),
        }
    }
    let text = read(scope, path).await?;
    documents.update(client, path, text.clone());
    Ok(text)
}

impl Documents {
    pub fn paths(&self) -> Vec<String> {
        self.open.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn line(&self, path: &str, index: usize) -> Option<&str> {
        self.open.iter().find(|(other, _)| other == path)?.1.lines().nth(index)
    }

    fn update(&mut self, client: &Client, path: &str, text: String) {
        let before = self.open.extract_if(.., |(other, _)| other == path).next().map(|(_, text)| text);
        if before.as_ref() != Some(&text) {
            self.version += 1;
            let (uri, version) = (uri_of(path), self.version);
            client
                .heard
                .borrow_mut()
                .verdicts
                .insert(path.to_owned(), Verdict { version, diagnostics: None });
            let (method, params) = match before {
                None => (
                    "textDocument/didOpen",
                    json!({ "textDocument": {
                    "uri": uri, "version": version, "languageId": client.entry.language_of(path), "text": text,
                } }),
                ),
                Some(_) => (
                    "textDocument/didChange",
                    json!({
                        "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }],
                    }),
                ),
            };
            client.piped.notify(method, params);
        }
        self.open.push((path.to_owned(), text));
    }

    fn close(&mut self, client: &Client, path: &str) {
        self.open.retain(|(other, _)| other != path);
        client.heard.borrow_mut().verdicts.remove(path);
        client.piped.notify("textDocument/didClose", json!({ "textDocument": identifier(path) }));
    }
}

/// Some servers run their deeper checks only at a save.
pub fn announce_save(client: &Client, path: &str, text: &str) {
    let wish = &client.capabilities["textDocumentSync"]["save"];
    let mut params = json!({ "textDocument": identifier(path) });
    if wish["includeText"] == true {
        params["text"] = text.into();
    }
    if wish.is_object() || *wish == true {
        client.piped.notify("textDocument/didSave", params);
    }
}
