//! Bytes from the terminal as keys and pastes.

use terminput::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
const ESCAPE: u8 = 0x1b;
const MAX_SEQUENCE_BYTES: usize = 32;
pub const MAX_PASTE_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Alt(char),
    Paste(String),
    /// A paste past the limit, which was dropped.
    Flood,
    Enter,
    /// Enter with Shift or Alt, or Ctrl-J.
    Newline,
    Tab,
    BackTab,
    Escape,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    WordBackspace,
    Home,
    End,
    PageUp,
    PageDown,
}

#[derive(Default)]
pub struct Decoder {
    /// The start of a character or a sequence.
    pending: Vec<u8>,
    paste: Option<Paste>,
}

#[derive(Default)]
struct Paste {
    bytes: Vec<u8>,
    is_flood: bool,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Key> {
        let keys: Vec<_> = bytes.iter().flat_map(|&byte| self.take(byte)).flatten().collect();
        // Nobody types a line break and more text within one read, so this is an unbracketed paste.
        let is_burst = keys.windows(2).any(|pair| matches!(pair, [Key::Enter | Key::Newline, Key::Char(_)]));
        match str::from_utf8(bytes) {
            Ok(text) if is_burst && !bytes.contains(&ESCAPE) => vec![Key::Paste(with_line_feeds(text))],
            _ if is_burst => {
                keys.into_iter().map(|key| if key == Key::Enter { Key::Newline } else { key }).collect()
            }
            _ => keys,
        }
    }

    /// Esc, or the start of a sequence: only a pause tells which.
    pub fn is_undecided(&self) -> bool {
        self.pending.first() == Some(&ESCAPE) && self.pending.len() <= 2
    }

    /// Call it after that pause.
    pub fn decide(&mut self) -> Option<Key> {
        (std::mem::take(&mut self.pending) == [ESCAPE]).then_some(Key::Escape)
    }

    fn take(&mut self, byte: u8) -> [Option<Key>; 2] {
        if self.paste.is_some() {
            return [self.take_pasted(byte), None];
        }
        // A second Esc, or a character that no Alt key makes, shows that the first stood alone.
        let lone_escape = (self.pending == [ESCAPE] && (byte == ESCAPE || !byte.is_ascii()))
            .then(|| self.decide())
            .flatten();
        self.pending.push(byte);
        if self.pending == PASTE_START {
            (self.pending, self.paste) = (Vec::new(), Some(Paste::default()));
        }
        if self.pending.is_empty() || self.pending == [ESCAPE] {
            return [lone_escape, None];
        }
        let key = match Event::parse_from(&self.pending) {
            Ok(None) if self.pending.len() < MAX_SEQUENCE_BYTES => return [lone_escape, None],
            Ok(Some(Event::Key(event))) if event.kind != KeyEventKind::Release => key_of(event),
            _ => None,
        };
        self.pending.clear();
        [lone_escape, key]
    }

    fn take_pasted(&mut self, byte: u8) -> Option<Key> {
        let paste = self.paste.as_mut()?;
        if paste.bytes.len() >= MAX_PASTE_BYTES + PASTE_END.len() {
            paste.bytes.drain(..MAX_PASTE_BYTES);
            paste.is_flood = true;
        }
        paste.bytes.push(byte);
        let text = String::from_utf8_lossy(paste.bytes.strip_suffix(PASTE_END)?);
        let key = if paste.is_flood { Key::Flood } else { Key::Paste(with_line_feeds(&text)) };
        self.paste = None;
        Some(key)
    }
}

/// A terminal pastes each line break as a carriage return.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn key_of(KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Key> {
    let [ctrl, alt, shift] =
        [KeyModifiers::CTRL, KeyModifiers::ALT, KeyModifiers::SHIFT].map(|one| modifiers.contains(one));
    Some(match code {
        KeyCode::Enter if ctrl || alt || shift => Key::Newline,
        KeyCode::Left if ctrl || alt => Key::WordLeft,
        KeyCode::Right if ctrl || alt => Key::WordRight,
        KeyCode::Backspace if ctrl || alt => Key::WordBackspace,
        KeyCode::Tab if shift => Key::BackTab,
        KeyCode::Char(character) if ctrl => match character {
            'a' => Key::Home,
            'b' => Key::Left,
            'e' => Key::End,
            'f' => Key::Right,
            'h' => Key::Backspace,
            'j' => Key::Newline,
            'n' => Key::Down,
            'p' => Key::Up,
            '7' | '-' | '/' => Key::Ctrl('_'),
            _ => Key::Ctrl(character),
        },
        KeyCode::Char('b') if alt => Key::WordLeft,
        KeyCode::Char('f') if alt => Key::WordRight,
        KeyCode::Char(character) if alt => Key::Alt(character),
        KeyCode::Char(_) if modifiers.contains(KeyModifiers::SUPER) => return None,
        KeyCode::Char(character) => Key::Char(character),
        KeyCode::Enter => Key::Enter,
        KeyCode::Tab => Key::Tab,
        KeyCode::Esc => Key::Escape,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        _ => return None,
    })
}
