//! Shortening a text for the model.

/// Keeps `max_bytes` from both ends, since a listing leads with what matters and a build ends with it.
/// `advice` says how to get at the rest.
pub fn abridge(text: &str, max_bytes: usize, advice: &str) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(max_bytes / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - max_bytes / 2)..];
    format!("{head}\n[{} bytes omitted. {advice}.]\n{tail}", text.len() - head.len() - tail.len())
}
