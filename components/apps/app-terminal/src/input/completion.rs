//! Offers commands after a `/` that starts the message, and files after an `@` that starts a word.

use std::collections::BTreeSet;

use tenon_app::commands::Command;
use tenon_app::fuzzy;
use tenon_sdk::{Result, files, scopes};

use super::editor::Editor;
use super::keys::Key;
use crate::draw::text::{Line, Style, width};
use crate::{commands, session, ui};

const MAX_FILES: u32 = 50_000;
const MAX_OFFERS: usize = 100;
const MAX_ROWS: usize = 8;

#[derive(Default)]
pub struct Completion {
    /// The word before the cursor, with its `/` or `@`. Empty if there is none.
    word: String,
    /// Both are fetched again as each word starts, since plugins and files come and go.
    pub commands: Vec<Command>,
    paths: Vec<String>,
    offers: Vec<Offer>,
    selected: usize,
    is_dismissed: bool,
}

struct Offer {
    label: String,
    note: String,
    text: String,
    /// It can run as it stands.
    is_whole_line: bool,
}

impl Completion {
    pub fn is_open(&self) -> bool {
        !self.offers.is_empty() && !self.is_dismissed
    }

    pub fn follow(&mut self, editor: &Editor) {
        let last = editor.before_cursor().rsplit(char::is_whitespace).next().unwrap_or_default();
        // Chinese and Japanese put no space before a word.
        let mention = last.rfind('@').filter(|&at| !last[..at].ends_with(|before: char| before.is_ascii()));
        let word = match mention {
            Some(at) => &last[at..],
            None if last.starts_with('/') && last == editor.text() => last,
            None => "",
        };
        if word.chars().next() != self.word.chars().next() {
            self.is_dismissed = false;
            match word.chars().next() {
                Some('/') => ui::spawn(fetch_commands()),
                Some('@') => ui::spawn(fetch_paths()),
                _ => {}
            }
        }
        if std::mem::replace(&mut self.word, word.into()) != word {
            self.selected = 0;
            self.rank();
        }
    }

    pub fn press(&mut self, key: &Key) {
        let count = self.offers.len();
        match key {
            Key::Up => self.selected = (self.selected + count - 1) % count,
            Key::Down => self.selected = (self.selected + 1) % count,
            _ => self.is_dismissed = true,
        }
    }

    /// True if the editor then holds a command that needs nothing more.
    pub fn accept(&mut self, editor: &mut Editor) -> bool {
        let offer = &self.offers[self.selected];
        if editor.before_cursor().ends_with(&self.word) {
            editor.complete(self.word.len(), &offer.text);
        }
        offer.is_whole_line
    }

    pub fn lines(&self, height: usize) -> Vec<Line> {
        let height = if self.is_open() { height.clamp(1, MAX_ROWS) } else { 0 };
        let shown =
            self.offers.iter().enumerate().skip((self.selected + 1).saturating_sub(height)).take(height);
        let label_width = self.offers.iter().map(|offer| width(&offer.label)).max().unwrap_or(0);
        let line = |(index, offer): (usize, &Offer)| {
            let (mark, style) =
                if index == self.selected { ("› ", Style::ACCENT) } else { ("  ", Style::PLAIN) };
            let label = Line::of(mark, style).with(&offer.label, style);
            if offer.note.is_empty() {
                label
            } else {
                label.padded(label_width + 4).with(&offer.note, Style::DIM)
            }
        };
        shown.map(line).collect()
    }

    fn rank(&mut self) {
        let query = self.word.get(1..).unwrap_or_default();
        self.offers = match self.word.chars().next() {
            Some('/') => {
                let found = fuzzy::rank(query, self.commands.iter().map(|command| &*command.name));
                found.into_iter().map(|index| Offer::of_command(&self.commands[index], query)).collect()
            }
            Some('@') => {
                let found = fuzzy::rank(query, self.paths.iter().map(String::as_str)).into_iter();
                let paths = found.map(|index| &self.paths[index]);
                paths
                    .filter(|path| !(path.ends_with('/') && *path == query))
                    .take(MAX_OFFERS)
                    .map(|path| Offer::of_path(path))
                    .collect()
            }
            _ => Vec::new(),
        };
        self.selected = self.selected.min(self.offers.len().saturating_sub(1));
    }
}

impl Offer {
    fn of_command(Command { name, arguments, summary }: &Command, typed: &str) -> Self {
        Self {
            label: format!("/{name} {arguments}"),
            note: summary.clone(),
            text: format!("/{name} "),
            // A loose match is only filled in, so that a slip of the finger runs nothing unexpected.
            is_whole_line: name == typed
                || name.starts_with(typed) && !arguments.starts_with(char::is_uppercase),
        }
    }

    fn of_path(path: &str) -> Self {
        let text = match path {
            _ if path.contains(char::is_whitespace) => format!("@\"{path}\" "),
            _ if path.ends_with('/') => format!("@{path}"),
            _ => format!("@{path} "),
        };
        Self { label: path.into(), note: String::new(), text, is_whole_line: false }
    }
}

pub async fn fetch_commands() -> Result<()> {
    let Ok(session) = session::current() else { return Ok(()) };
    let commands = tenon_app::commands::list(&session.agent, &commands::OWN).await;
    ui::with(|ui| {
        ui.composer.completion.commands = commands;
        ui.composer.completion.rank();
    });
    Ok(())
}

async fn fetch_paths() -> Result<()> {
    let mut paths = files::project_files(&scopes::own(), MAX_FILES).await?;
    let folders = paths.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..=end]));
    let folders: Vec<_> = folders.collect::<BTreeSet<_>>().into_iter().map(String::from).collect();
    paths.extend(folders);
    paths.sort_by_cached_key(|path| {
        (path.trim_end_matches('/').matches('/').count(), path.starts_with('.'), path.clone())
    });
    ui::with(|ui| {
        ui.composer.completion.paths = paths;
        ui.composer.completion.rank();
    });
    Ok(())
}
