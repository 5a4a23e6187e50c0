//! Where a message is written: the editor, with completion and history.

use super::completion::Completion;
use super::editor::Editor;
use super::history::History;
use super::keys::Key;
use crate::draw::canvas::Frame;
use crate::draw::text::{Line, Style};

const IDLE_HINT: &str = "Type a message, / for commands or @ for files";
const WORKING_HINT: &str = "Enter steers this turn, Tab queues for the next";

#[derive(Default)]
pub struct Composer {
    pub editor: Editor,
    pub completion: Completion,
    pub history: History,
}

pub enum Pressed {
    Used,
    Sent(String),
    Unused,
}

impl Composer {
    pub fn press(&mut self, key: &Key) -> Pressed {
        if self.is_completing() {
            match key {
                Key::Up | Key::Down | Key::Escape => {
                    self.completion.press(key);
                    return Pressed::Used;
                }
                Key::Tab | Key::Enter => {
                    let is_whole_line = self.completion.accept(&mut self.editor);
                    if *key == Key::Tab || !is_whole_line {
                        self.completion.follow(&self.editor);
                        return Pressed::Used;
                    }
                }
                _ => {}
            }
        }
        match key {
            Key::Enter if self.editor.before_cursor().ends_with('\\') => self.editor.complete(1, "\n"),
            Key::Enter if self.editor.text().trim().is_empty() => {}
            Key::Enter => return Pressed::Sent(self.take()),
            Key::Ctrl('d') if self.editor.is_empty() => return Pressed::Unused,
            _ if self.editor.press(key) => self.completion.follow(&self.editor),
            _ => return Pressed::Unused,
        }
        Pressed::Used
    }

    /// The text goes to the history, so that nothing typed is ever lost.
    pub fn take(&mut self) -> String {
        let text = self.editor.take();
        self.history.add(&text);
        self.completion.follow(&self.editor);
        text
    }

    /// Goes `steps` further back in the history.
    pub fn recall(&mut self, steps: isize) {
        if let Some(text) = self.history.step(steps, &self.editor.text()) {
            self.editor.set(&text);
        }
    }

    pub fn is_completing(&self) -> bool {
        self.completion.is_open()
    }

    pub fn frame(&mut self, is_working: bool, columns: usize, rows: usize) -> Frame {
        let hint = if is_working { WORKING_HINT } else { IDLE_HINT };
        let mut frame = self.editor.frame(&Line::of("┃ ", Style::ACCENT), hint, columns, rows / 2);
        frame.add(self.completion.lines(rows / 3));
        frame
    }
}
