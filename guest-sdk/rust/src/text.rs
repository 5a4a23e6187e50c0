//! Text files as people save them.

/// The text with no byte order mark and `\n` line ends, from UTF-8 or UTF-16. Other bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        // Without a mark, UTF-16 shows by the zeros between the ASCII that such files start with.
        [0xFF, 0xFE, rest @ ..] | rest @ [1..=255, 0, 1..=255, 0, ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] | rest @ [0, 1..=255, 0, 1..=255, ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// The text on one line, with an ellipsis as its last character if it had more than `max_characters`.
pub fn one_line(text: &str, max_characters: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.chars().nth(max_characters) {
        Some(_) => line.chars().take(max_characters.saturating_sub(1)).chain(['…']).collect(),
        None => line,
    }
}

/// Marks context for the model as not the user's own words. The text cannot end the mark early.
pub fn reminder(text: &str) -> String {
    let text = text.trim_end().replace("</system-reminder>", "<\\/system-reminder>");
    format!("<system-reminder>\n{text}\n</system-reminder>")
}
