//! A list to choose from, in the composer's place.

mod view;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use tenon_app::fuzzy;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::{Error, Result};

use crate::draw::canvas::Frame;
use crate::draw::text::Line;
use crate::input::editor::Editor;
use crate::input::keys::Key;
use crate::ui;

/// A menu that comes unbidden takes no key until it has been shown, with the keyboard still, for this
/// long. So nothing that was being typed for the agent can answer it.
const SETTLE: Duration = Duration::from_millis(400);
/// With a message half written, a pause is more likely one for thought.
const SETTLE_OVER_DRAFT: Duration = Duration::from_millis(1500);
const MAX_LIST_ROWS: usize = 12;

#[derive(Default)]
pub struct Item {
    label: String,
    note: String,
    key: Option<char>,
}

#[derive(Default)]
pub struct Menu {
    title: String,
    /// Shown whole, below the title.
    text: String,
    /// Markdown that is printed for good before the menu.
    document: Option<String>,
    items: Vec<Item>,
    /// Counts the items that are listed. The row after the last is that of the person's own words.
    selected: usize,
    typing: Typing,
    takes_several: bool,
    is_unbidden: bool,
    /// The item to select while a message is half written, as Enter may be meant to send that.
    /// A menu that has one is a question, which no key but Enter answers.
    refusal: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Typing {
    #[default]
    Shortcuts,
    Search,
    /// With the hint of the empty field.
    Words(&'static str),
}

pub struct Reply {
    pub chosen: Vec<usize>,
    pub words: String,
}

struct Open {
    menu: Menu,
    editor: Editor,
    ticked: BTreeSet<usize>,
    /// The last key, which has selected an item but may turn out to be the start of a text.
    held: Option<char>,
    /// A message is half written. It is hidden, but letters still go to it.
    has_draft: bool,
    /// Since when it has been on the screen with no key pressed.
    calm_since: Option<Instant>,
    is_ready: bool,
    /// Its text was printed for good, as it is taller than the screen.
    has_spilt: bool,
    reply: oneshot::Sender<Reply>,
}

/// The first is shown, and the others wait.
#[derive(Default)]
pub struct Menus(VecDeque<Open>);

/// Fails with `cancelled` after Esc. Dropping the future takes the menu away.
pub async fn ask(menu: Menu) -> Result<Reply> {
    struct Closing;
    impl Drop for Closing {
        fn drop(&mut self) {
            ui::with(|ui| ui.menus.0.retain(|open| !open.reply.is_canceled()));
        }
    }
    let _closing = Closing;
    let (reply, replied) = oneshot::channel();
    let (editor, ticked, is_ready) = (Editor::default(), BTreeSet::new(), !menu.is_unbidden);
    let (held, has_draft, calm_since, has_spilt) = Default::default();
    let open = Open { menu, editor, ticked, held, has_draft, calm_since, is_ready, has_spilt, reply };
    ui::with(|ui| ui.menus.0.push_back(open));
    replied.await.map_err(|_| Error::Cancelled)
}

/// The index of one item.
pub async fn choose(menu: Menu) -> Result<usize> {
    ask(menu).await?.chosen.pop().ok_or(Error::Cancelled)
}

impl Item {
    pub fn new(label: &str, note: &str) -> Self {
        Self { label: label.into(), note: note.into(), ..Self::default() }
    }

    pub fn on(self, key: char) -> Self {
        Self { key: Some(key), ..self }
    }
}

impl Menu {
    pub fn new(title: &str, items: impl IntoIterator<Item = Item>) -> Self {
        Self { title: title.into(), items: items.into_iter().collect(), ..Self::default() }
    }

    pub fn text(self, text: &str) -> Self {
        Self { text: text.into(), ..self }
    }

    pub fn document(self, document: Option<String>) -> Self {
        Self { document, ..self }
    }

    pub fn starting_at(self, selected: Option<usize>) -> Self {
        Self { selected: selected.unwrap_or(0), ..self }
    }

    pub fn searchable(self) -> Self {
        Self { typing: Typing::Search, ..self }
    }

    pub fn or_words(self, hint: &'static str) -> Self {
        Self { typing: Typing::Words(hint), ..self }
    }

    pub fn several(self, takes_several: bool) -> Self {
        Self { takes_several, ..self }
    }

    pub fn refused_by(self, index: usize) -> Self {
        Self { refusal: Some(index), ..self }
    }

    pub fn unbidden(self) -> Self {
        Self { is_unbidden: true, ..self }
    }
}

impl Menus {
    pub fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_settling(&self) -> Option<bool> {
        self.0.front().map(|open| !open.is_ready)
    }

    pub fn has_spilt(&self) -> bool {
        self.0.front().is_some_and(|open| open.has_spilt)
    }

    /// False if the key is for the composer.
    pub fn press(&mut self, key: &Key, draft: &mut Editor) -> bool {
        let Some(open) = self.0.front_mut() else { return false };
        // An answer is one letter alone. Any more shows that the person is still writing to the agent.
        if let (Key::Char(letter), true, Typing::Shortcuts) = (key, open.menu.is_unbidden, open.menu.typing) {
            if let Some(first) = open.held.take() {
                draft.press(&Key::Char(first));
            }
            open.is_ready &= draft.is_empty() && open.shortcut(*letter).is_some();
        }
        match key {
            Key::Ctrl('o') => return false,
            Key::Ctrl('c') if open.menu.is_unbidden => return false,
            _ if !open.is_ready => {
                open.calm_since = open.calm_since.map(|_| Instant::now());
                // The composer is hidden, so it keeps the text and sends nothing.
                return matches!(key, Key::Enter | Key::Tab);
            }
            Key::Escape | Key::Ctrl('c') => _ = self.0.pop_front(),
            _ => {
                if let Some(reply) = open.press(key) {
                    self.0.pop_front().map(|open| open.reply.send(reply));
                }
            }
        }
        true
    }

    /// Call it as the first menu is about to be drawn. True if that came unbidden and is new.
    pub fn settle(&mut self, has_draft: bool) -> bool {
        let Some(open) = self.0.front_mut() else { return false };
        let is_new = open.calm_since.is_none();
        open.has_draft = has_draft;
        let calm = open.calm_since.get_or_insert_with(Instant::now).elapsed();
        if let Some(refusal) = open.menu.refusal.filter(|_| has_draft && !open.is_ready) {
            open.menu.selected = refusal;
        }
        open.is_ready |= calm >= if has_draft { SETTLE_OVER_DRAFT } else { SETTLE };
        is_new && open.menu.is_unbidden
    }

    pub fn draw(&mut self, columns: usize, height: usize, finished: &mut Vec<Line>, frame: &mut Frame) {
        self.0.front_mut().into_iter().for_each(|open| open.draw(columns, height, finished, frame));
    }
}

impl Open {
    /// The indices of the items that are listed.
    fn listed(&self) -> Vec<usize> {
        let items = &self.menu.items;
        if self.menu.typing != Typing::Search {
            return (0..items.len()).collect();
        }
        let texts: Vec<_> =
            items.iter().map(|item| format!("{} {}", item.label, item.note).replace('/', " ")).collect();
        fuzzy::rank(&self.editor.text().replace('/', " "), texts.iter().map(String::as_str))
    }

    fn press(&mut self, key: &Key) -> Option<Reply> {
        let (listed, typing) = (self.listed(), self.menu.typing);
        let has_words = matches!(typing, Typing::Words(_));
        let count = (listed.len() + usize::from(has_words)).max(1);
        let (selected, item) = (self.menu.selected, listed.get(self.menu.selected).copied());
        let mut is_writing = has_words && item.is_none();
        if let (Some(first), Key::Char(_) | Key::Paste(_), true) = (self.held.take(), key, has_words) {
            is_writing = self.editor.press(&Key::Char(first));
        }
        match key {
            Key::Up | Key::Down if is_writing && self.editor.press(key) => {}
            Key::Up | Key::BackTab => self.menu.selected = (selected + count - 1) % count,
            Key::Down | Key::Tab => self.menu.selected = (selected + 1) % count,
            Key::PageUp => self.menu.selected = selected.saturating_sub(MAX_LIST_ROWS),
            Key::PageDown => self.menu.selected = (selected + MAX_LIST_ROWS).min(count - 1),
            Key::Enter => return self.reply(item),
            Key::Char(' ') if self.menu.takes_several && !is_writing => self.tick(item?),
            Key::Char(character)
                if typing != Typing::Search && !is_writing && self.shortcut(*character).is_some() =>
            {
                self.menu.selected = self.shortcut(*character)?;
                if self.menu.takes_several {
                    self.tick(self.menu.selected);
                } else if self.menu.refusal.is_some() {
                    self.held = Some(*character);
                } else {
                    return self.reply(Some(self.menu.selected));
                }
            }
            _ if typing != Typing::Shortcuts && self.editor.press(key) => {
                self.menu.selected = if has_words { listed.len() } else { 0 };
            }
            _ => {}
        }
        None
    }

    fn shortcut(&self, pressed: char) -> Option<usize> {
        (0..self.menu.items.len()).find(|&index| self.key_of(index) == Some(pressed.to_ascii_lowercase()))
    }

    fn key_of(&self, index: usize) -> Option<char> {
        self.menu.items[index].key.or(char::from_digit(index as u32 + 1, 10))
    }

    fn tick(&mut self, index: usize) {
        if !self.ticked.remove(&index) {
            self.ticked.insert(index);
        }
    }

    fn reply(&self, item: Option<usize>) -> Option<Reply> {
        let chosen =
            if self.ticked.is_empty() { Vec::from_iter(item) } else { Vec::from_iter(self.ticked.clone()) };
        let keeps_words =
            matches!(self.menu.typing, Typing::Words(_)) && (item.is_none() || self.menu.takes_several);
        let words = if keeps_words { self.editor.text().trim().into() } else { String::new() };
        (!chosen.is_empty() || !words.is_empty()).then_some(Reply { chosen, words })
    }
}
