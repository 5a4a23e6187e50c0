//! One text in each of the ways that people's editors save it.

/// Each with its name. `clean` has `\n` line ends.
pub fn every_way(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = clean.replace('\n', "\r\n");
    let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        ("clean", clean.into()),
        ("bom", format!("\u{feff}{clean}").into()),
        ("crlf", windows.clone().into()),
        ("cr", clean.replace('\n', "\r").into()),
        ("no-last-newline", clean.trim_end().into()),
        ("blank-lines", format!("\u{feff}\r\n  \r\n{windows}\r\n\r\n").into()),
        ("utf16-le", wide(&format!("\u{feff}{windows}"), u16::to_le_bytes)),
        ("utf16-be", wide(&format!("\u{feff}{clean}"), u16::to_be_bytes)),
        ("utf16-unmarked", wide(&windows, u16::to_le_bytes)),
    ]
}
