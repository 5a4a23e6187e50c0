//! What a command printed, as plain lines.

/// Colours are dropped, and of a line that was rewritten, as a progress bar is, only the last version
/// stays. Any other escape is left for [`crate::draw::text::Line`] to spell out.
pub fn lines(output: &str) -> Vec<String> {
    let last_version =
        |line: &str| without_colours(line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or(""));
    output.trim_end().trim_start_matches('\n').lines().map(last_version).collect()
}

fn without_colours(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';').strip_prefix(['m', 'K']) {
            Some(rest) => plain += rest,
            None => plain.extend(["\x1b[", part]),
        }
    }
    plain
}
