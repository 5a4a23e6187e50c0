//! What the person does, and where each key goes.

pub mod completion;
pub mod composer;
pub mod editor;
pub mod history;
pub mod keys;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tenon_app::Outcome;
use tenon_app::view::Level;
use tenon_sdk::console::{self, Signal, TerminalEvent};
use tenon_sdk::spawn_local;

use self::composer::Pressed;
use self::keys::{Decoder, Key, MAX_PASTE_BYTES};
use crate::dialogs::pager::Pager;
use crate::screen::{self, Screen};
use crate::show::entry::Entry;
use crate::{conversation, dialogs, ui};

/// How long the rest of an escape sequence may take, over a slow link.
const ESCAPE_MS: u64 = 40;
const QUIT_HINT: &str = "Press Ctrl-C again to quit";
const REWIND_HINT: &str = "Press Esc again to go back to an earlier message";

pub async fn listen(screen: Rc<Screen>) {
    let (decoder, reads) = (Rc::new(RefCell::new(Decoder::default())), Rc::new(Cell::new(0_u64)));
    let mut is_resuming = false;
    while let Ok(event) = screen.terminal.next().await {
        match event {
            TerminalEvent::Input(bytes) => {
                reads.set(reads.get() + 1);
                let keys = decoder.borrow_mut().feed(&bytes);
                for key in keys {
                    match key {
                        Key::Ctrl('z') => {
                            is_resuming = screen.suspend().await.inspect_err(ui::complain).is_ok()
                        }
                        Key::Ctrl('l') => screen.redraw(true).await,
                        key => press(key),
                    }
                }
                if decoder.borrow().is_undecided() {
                    let (decoder, reads, read) = (decoder.clone(), reads.clone(), reads.get());
                    spawn_local(async move {
                        screen::pause(ESCAPE_MS).await;
                        let key = (reads.get() == read).then(|| decoder.borrow_mut().decide());
                        key.flatten().into_iter().for_each(press);
                    });
                }
            }
            TerminalEvent::Resized(_) => ui::with(|_| ()),
            // After a suspension of its own, the screen has started afresh already.
            TerminalEvent::Resumed if std::mem::take(&mut is_resuming) => {}
            TerminalEvent::Resumed => screen.redraw(false).await,
            TerminalEvent::Remark(text) => {
                ui::with(|ui| ui.transcript.add(Entry::Notice(Level::Warning, text.trim().into())));
            }
        }
    }
    ui::quit(Ok(Outcome::signalled(Signal::Hangup).exit_code));
}

/// These come from other processes: the keyboard sends none in raw mode.
pub async fn await_signals() {
    if let Ok(signal) = console::next_signal().await {
        ui::quit(Ok(Outcome::signalled(signal).exit_code));
    }
}

fn press(key: Key) {
    let hint = ui::with(|ui| ui.hint.take());
    if key == Key::Flood {
        let advice = "save it as a file and name that with @";
        return ui::say(format!("A paste may have {} MB; {advice}.", MAX_PASTE_BYTES >> 20));
    }
    let pressed = ui::peek(|ui| match &mut ui.pager {
        Some(pager) => {
            let stays = pager.press(&key);
            ui.pager.take_if(|_| !stays);
            Pressed::Used
        }
        None if ui.menus.press(&key, &mut ui.composer.editor) => Pressed::Used,
        None => ui.composer.press(&key),
    });
    match pressed {
        Pressed::Used => {}
        Pressed::Sent(text) => conversation::submit(text),
        Pressed::Unused => press_shortcut(key, hint),
    }
}

fn press_shortcut(key: Key, hint: Option<&str>) {
    let (is_working, is_empty) = ui::peek(|ui| (ui.is_working(), ui.composer.editor.is_empty()));
    match key {
        Key::Escape | Key::Ctrl('c') if is_working => conversation::interrupt(),
        Key::Ctrl('c') if !is_empty => ui::peek(|ui| _ = ui.composer.take()),
        Key::Ctrl('c') if hint != Some(QUIT_HINT) => ui::peek(|ui| ui.hint = Some(QUIT_HINT)),
        Key::Ctrl('c' | 'd') => ui::quit(Ok(0)),
        Key::Escape if hint == Some(REWIND_HINT) => ui::spawn(dialogs::sessions::rewind()),
        Key::Escape if is_empty => ui::peek(|ui| ui.hint = Some(REWIND_HINT)),
        Key::Tab if is_working && !is_empty => conversation::enqueue(ui::peek(|ui| ui.composer.take())),
        Key::BackTab => conversation::toggle_plan_mode(),
        Key::Ctrl('o') => ui::peek(|ui| ui.pager = Some(Pager::new(ui.transcript.entries()))),
        Key::Ctrl('r') => ui::spawn(history::search()),
        Key::Up => ui::peek(|ui| match ui.queue.pop_back_if(|_| is_empty) {
            Some(queued) => ui.composer.editor.set(&queued),
            None => ui.composer.recall(1),
        }),
        Key::Down => ui::peek(|ui| ui.composer.recall(-1)),
        _ => {}
    }
}
