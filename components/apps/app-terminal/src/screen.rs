//! Sends frames to the terminal: at once after a pause, sixty a second at most, and none while
//! nothing changes.

use std::cell::Cell;
use std::mem::take;
use std::rc::Rc;

use tenon_sdk::console::{self, Channel, Terminal};
use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::channel::mpsc;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::{Error, Result, State, scopes, spawn_local, timers};

use crate::draw::canvas::{Canvas, Cursor, Frame};
use crate::draw::text::Line;
use crate::show::TICK_MS;
use crate::ui;

const FRAME_MS: u64 = 16;
/// A window that is being dragged has many sizes, and a frame drawn for the wrong one leaves litter.
const RESIZE_MS: u64 = 60;
const CLEAR: &str = "\x1b[H\x1b[2J";

pub struct Screen {
    pub terminal: Terminal,
    /// Held while a frame is on its way, or the host is using the terminal. Empty once the UI has ended.
    canvas: Mutex<Option<Canvas>>,
    is_ticking: Cell<bool>,
}

static SCREEN: State<Option<Rc<Screen>>> = State::new(None);

pub async fn pause(milliseconds: u64) {
    timers::sleep(&scopes::own(), milliseconds).await.ok();
}

pub fn current() -> Result<Rc<Screen>> {
    SCREEN.get().ok_or(Error::Cancelled)
}

impl Screen {
    /// Returns once the first frame is out.
    pub async fn start(terminal: Terminal) -> Rc<Self> {
        let (columns, rows) = size(&terminal);
        let canvas = Mutex::new(Some(Canvas::new(columns, rows, terminal.has_colour())));
        let screen = Rc::new(Self { terminal, canvas, is_ticking: Cell::new(false) });
        SCREEN.set(Some(screen.clone()));
        let (repaint, mut due) = mpsc::channel(0);
        ui::peek(|ui| ui.repaint = Some(repaint));
        screen.paint().await;
        let painter = screen.clone();
        spawn_local(async move {
            while due.next().await.is_some() {
                painter.paint().await;
                pause(FRAME_MS).await;
            }
        });
        screen
    }

    async fn paint(self: &Rc<Self>) {
        let Some(canvas) = &mut *self.canvas.lock().await else { return };
        while let (columns, rows) = size(&self.terminal)
            && (columns, rows) != (canvas.columns, canvas.rows)
        {
            canvas.resize(columns, rows);
            pause(RESIZE_MS).await;
        }
        let text = ui::peek(|ui| {
            self.terminal.use_alternate_screen(ui.pager.is_some()).ok();
            let drawn = match &mut ui.pager {
                Some(pager) => canvas.cover(pager.draw(ui.menus.is_open(), canvas.columns, canvas.rows)),
                None => {
                    let (finished, frame) = ui.draw(canvas.columns, canvas.rows);
                    canvas.draw(&finished, frame)
                }
            };
            drawn + &take(&mut ui.signals)
        });
        send(text).await;
        if ui::peek(|ui| ui.is_animated()) && !self.is_ticking.replace(true) {
            let screen = self.clone();
            spawn_local(async move {
                pause(TICK_MS).await;
                screen.is_ticking.set(false);
                ui::with(|_| ());
            });
        }
    }

    pub async fn suspend(&self) -> Result<()> {
        let Some(canvas) = &mut *self.canvas.lock().await else { return Ok(()) };
        self.settle(canvas, Frame::default()).await;
        let resumed = self.terminal.suspend();
        canvas.forget();
        ui::with(|_| resumed)
    }

    /// Starts afresh on the cursor's line, or with `clears` at the top of an empty screen.
    pub async fn redraw(&self, clears: bool) {
        let Some(canvas) = &mut *self.canvas.lock().await else { return };
        if clears {
            send(CLEAR.into()).await;
        }
        canvas.forget();
        ui::with(|_| ());
    }

    /// The host asks for a key on the line below `lines`.
    pub async fn ask_for_secret(&self, name: &str, lines: impl FnOnce(usize) -> Vec<Line>) -> Result<bool> {
        let Some(canvas) = &mut *self.canvas.lock().await else { return Ok(false) };
        let mut lines = lines(canvas.columns);
        let cursor = Some(Cursor { row: lines.len(), column: 0 });
        lines.push(Line::default());
        self.settle(canvas, Frame { lines, cursor }).await;
        let stored = self.terminal.ask_for_secret(name.into()).await;
        ui::with(|_| stored)
    }

    /// Leaves the transcript, and draws nothing more.
    pub async fn finish(&self) {
        if let Some(mut canvas) = self.canvas.lock().await.take() {
            self.settle(&mut canvas, Frame::default()).await;
        }
    }

    async fn settle(&self, canvas: &mut Canvas, frame: Frame) {
        self.terminal.use_alternate_screen(false).ok();
        let finished = ui::peek(|ui| ui.transcript.take_finished(canvas.columns, canvas.rows));
        send(canvas.draw(&finished, frame)).await;
    }
}

fn size(terminal: &Terminal) -> (usize, usize) {
    let window = terminal.size();
    (window.columns.into(), window.rows.into())
}

/// If the terminal has gone, reading from it fails too, and that ends the UI.
async fn send(text: String) {
    if !text.is_empty() {
        console::write(Channel::Stdout, text).await.ok();
    }
}
