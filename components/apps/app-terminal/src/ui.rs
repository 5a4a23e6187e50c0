//! All that is on the screen, as one value.

use std::collections::VecDeque;
use std::time::Instant;

use tenon_app::Attachments;
use tenon_app::view::{Level, Prices};
use tenon_sdk::futures::channel::{mpsc, oneshot};
use tenon_sdk::{Error, Result, State, spawn_local};

use crate::dialogs::menu::Menus;
use crate::dialogs::pager::Pager;
use crate::draw::canvas::Frame;
use crate::draw::text::{Line, Style};
use crate::input::composer::Composer;
use crate::show::entry::Entry;
use crate::show::status::Settings;
use crate::show::transcript::Transcript;
use crate::show::{self, panel};

#[derive(Default)]
pub struct Ui {
    pub transcript: Transcript,
    pub composer: Composer,
    pub menus: Menus,
    pub pager: Option<Pager>,
    pub settings: Settings,
    /// Messages and commands that wait for the turn to end. They can still be taken back.
    pub queue: VecDeque<String>,
    /// For the next message.
    pub attachments: Attachments,
    /// What is being done outside a turn, such as a command, and since when.
    pub errand: Option<(String, Instant)>,
    /// Takes the status line's place until the next key.
    pub hint: Option<&'static str>,
    pub prices: Prices,
    pub is_silent: bool,
    /// Escape sequences to send with the next frame.
    pub signals: String,
    pub repaint: Option<mpsc::Sender<()>>,
    pub quit: Option<oneshot::Sender<Result<u8>>>,
}

static UI: State<Option<Ui>> = State::new(None);

/// Changes the UI, and has it drawn again.
pub fn with<R>(change: impl FnOnce(&mut Ui) -> R) -> R {
    peek(|ui| {
        // A full channel means that a frame is due already.
        ui.repaint.as_mut().map(|repaint| repaint.try_send(()));
        change(ui)
    })
}

pub fn peek<R>(look: impl FnOnce(&mut Ui) -> R) -> R {
    UI.with(|ui| look(ui.get_or_insert_default()))
}

pub fn say(text: impl Into<String>) {
    with(|ui| ui.transcript.add(Entry::Notice(Level::Info, text.into())));
}

pub fn complain(error: &Error) {
    if *error != Error::Cancelled {
        with(|ui| ui.transcript.add(Entry::Notice(Level::Error, error.to_string())));
    }
}

/// Runs `work` in the background, and shows its failure.
pub fn spawn(work: impl Future<Output = Result<()>> + 'static) {
    spawn_local(async {
        work.await.unwrap_or_else(|error| complain(&error));
    });
}

/// Shows `label` with a spinner while `work` runs.
pub async fn errand<T>(label: &str, work: impl Future<Output = T>) -> T {
    let outer = with(|ui| ui.errand.replace((label.into(), Instant::now())));
    let outcome = work.await;
    with(|ui| ui.errand = outer);
    outcome
}

/// With an exit code, or with what kept the UI from starting.
pub fn quit(ending: Result<u8>) {
    peek(|ui| ui.quit.take().map(|quit| quit.send(ending)));
}

impl Ui {
    pub fn is_working(&self) -> bool {
        self.transcript.status().running || self.errand.is_some()
    }

    /// The next frame may differ though nothing happens.
    pub fn is_animated(&self) -> bool {
        self.pager.is_none() && self.menus.is_settling().unwrap_or(self.is_working())
    }

    /// The lines to print for good, and the frame below them.
    pub fn draw(&mut self, columns: usize, rows: usize) -> (Vec<Line>, Frame) {
        // Nothing may come between a question that was too tall for the frame and its answers.
        let mut finished =
            if self.menus.has_spilt() { Vec::new() } else { self.transcript.take_finished(columns, rows) };
        let mut foot = Frame::default();
        foot.add([Line::default()]);
        if self.menus.is_open() {
            let rings = self.menus.settle(!self.composer.editor.is_empty());
            self.menus.draw(columns, rows.saturating_sub(1), &mut finished, &mut foot);
            self.signals += if rings && !self.is_silent { "\x07" } else { "" };
        } else {
            foot.append(self.composer.frame(self.is_working(), columns, rows));
            let is_command = self.composer.editor.text().starts_with('!');
            let hint =
                self.hint.or(is_command.then_some("Enter runs this as a shell command, in the sandbox"));
            let hint = hint.map(|hint| Line::of("  ", Style::PLAIN).with(hint, Style::YELLOW));
            if !self.composer.is_completing() {
                foot.add([Line::default(), hint.unwrap_or_else(|| show::status::line(self, columns))]);
            }
        }
        let room = rows.saturating_sub(foot.lines.len());
        let panel = if self.menus.is_open() { Vec::new() } else { panel::lines(self, columns, room / 2) };
        let mut frame = Frame::default();
        if !self.menus.has_spilt() {
            frame.add(self.transcript.unfinished(columns, room.saturating_sub(panel.len())));
        }
        frame.add(panel);
        frame.append(foot);
        (finished, frame)
    }
}
