//! Keeps text from a model or a tool from driving the terminal.

/// Spells out each control character, except tabs and line ends, as in `\u{1b}`.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        let is_layout = || matches!(character, '\n' | '\t') || text[index..].starts_with("\r\n");
        if character.is_control() && !is_layout() {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The printable start of a text's first line, with an ellipsis if there is more.
pub fn glimpse(text: &str, max_characters: usize) -> String {
    let text = text.trim();
    let start: String =
        text.chars().take_while(|&character| character != '\n').take(max_characters).collect();
    printable(start.trim_end()) + if start.len() < text.len() { "…" } else { "" }
}

/// Escapes what JSON allows raw, but a terminal obeys or a reader takes for the end of a line.
pub fn json_line(json: &str) -> String {
    if json.is_ascii() && !json.contains('\u{7f}') {
        return [json, "\n"].concat();
    }
    let mut line = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' => {
                line += &format!("\\u{:04x}", u32::from(character))
            }
            _ => line.push(character),
        }
    }
    line + "\n"
}
