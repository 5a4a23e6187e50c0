//! What a person would see: the pseudo-terminal's output, played into an emulator.

use std::process::Command;

use rustix::termios::LocalModes;

use super::ENTER;
use crate::support::{Rig, Terminal, eventually};

pub const IDLE: &str = "Type a message";
/// A menu shows this once it takes keys.
pub const MENU: &str = "Enter confirms";
const FRAME_START: &str = "\x1b[?2026h";
const FRAME_END: &str = "\x1b[?2026l";

pub struct Screen {
    pub terminal: Terminal,
    pub emulator: avt::Terminal,
    /// All that the emulator has been fed.
    pub output: String,
}

impl Screen {
    /// Returns once the agent is ready.
    #[track_caller]
    pub fn start(rig: &Rig, arguments: &[&str]) -> Self {
        let mut screen = Self::of(rig.command(arguments));
        screen.sees("% context");
        screen
    }

    pub fn of(command: Command) -> Self {
        let terminal = Terminal::run(command, "xterm-256color", (80, 24));
        let emulator = avt::Terminal::with_scrollback(80, 24, Some(10_000)).unwrap();
        Self { terminal, emulator, output: String::new() }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.terminal.press(keys);
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r")))
    }

    /// Types a line, and sends it once the composer shows it.
    #[track_caller]
    pub fn enter(&mut self, line: &str) -> &mut Self {
        self.press(line).sees(&format!("┃ {line}")).press(ENTER);
        self.until("the composer is empty", |screen| !screen.visible().contains(&format!("┃ {line}")))
    }

    /// Sends a line, and waits for this reply and for the end of the turn.
    #[track_caller]
    pub fn ask(&mut self, line: &str, reply: &str) -> &mut Self {
        self.enter(line).sees(reply).sees(IDLE)
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.catch_up();
        self.emulator.resize(columns.into(), rows.into());
        self.terminal.resize((columns, rows));
        self
    }

    /// On the screen, or in its history.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?} shows"), |screen| screen.text().contains(text))
    }

    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("{text:?} has gone"), |screen| !screen.text().contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let held = eventually(|| holds(self.catch_up()));
        assert!(held, "gave up waiting until {what}:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn quit(&mut self) {
        assert_eq!(self.sees(IDLE).press("\x04").terminal.finish(), Some(0), "{}", self.text());
        self.is_given_back();
    }

    /// Waits for the terminal to be as a shell expects it.
    #[track_caller]
    pub fn is_given_back(&mut self) -> &mut Self {
        self.until("the terminal is restored", |Self { terminal, emulator, output }| {
            terminal.modes().contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG)
                && !emulator.bracketed_paste_mode()
                && emulator.cursor().visible
                && emulator.active_screen_kind() == avt::ScreenKind::Primary
                && output.matches("\x1b[>1u").count() == output.matches("\x1b[<u").count()
        })
    }

    /// The history's, then the screen's.
    pub fn rows(&self) -> Vec<String> {
        self.emulator.screen().all_rows().map(|row| row.text().trim_end().to_owned()).collect()
    }

    pub fn history(&self) -> Vec<String> {
        let mut rows = self.rows();
        rows.truncate(rows.len() - self.emulator.size().1);
        rows
    }

    pub fn text(&self) -> String {
        self.rows().join("\n")
    }

    pub fn visible(&self) -> String {
        self.rows()[self.history().len()..].join("\n")
    }

    /// That of the first character of `text`, which is ASCII.
    #[track_caller]
    pub fn pen(&self, text: &str) -> avt::Pen {
        let found = self.emulator.screen().all_rows().find_map(|row| {
            let mut runs = row.cells().windows(text.len());
            runs.find(|run| run.iter().map(avt::Cell::char).eq(text.chars())).map(|run| *run[0].pen())
        });
        found.unwrap_or_else(|| panic!("no {text:?} in:\n{}", self.text()))
    }

    /// As a terminal with synchronised output does, this shows no frame until it is whole.
    fn catch_up(&mut self) -> &Self {
        let bytes = self.terminal.bytes_from(self.output.len());
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let open = text.rfind(FRAME_START).filter(|&start| !text[start..].contains(FRAME_END));
        let whole = &text[..open.unwrap_or(text.len())];
        self.emulator.feed(whole);
        self.output += whole;
        self
    }
}
