//! `mcp__SERVER__TOOL`, in the characters and the length that every provider accepts.

pub const PREFIX: &str = "mcp__";
const MAX_LENGTH: usize = 64;
const MAX_LABEL_LENGTH: usize = 32;

/// A server's part of a name. It holds no `__`, so that a name splits one way only.
pub fn label<'a>(server: &str, mut others: impl Iterator<Item = &'a str>) -> String {
    let tidy = |name: &str| {
        let plain = plain(name);
        plain.split('_').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
    };
    let label = tidy(server);
    let is_taken = label != server && others.any(|other| other != server && tidy(other) == label);
    if is_taken || !(1..=MAX_LABEL_LENGTH).contains(&label.len()) {
        return marked(&label, server, MAX_LABEL_LENGTH).trim_start_matches('_').replace("__", "_");
    }
    label
}

/// It depends on no other tool, so it stays the same as tools come and go.
pub fn of_tool(label: &str, tool: &str) -> String {
    let name = format!("{PREFIX}{label}__{}", plain(tool));
    if name.len() > MAX_LENGTH || plain(tool) != tool { marked(&name, tool, MAX_LENGTH) } else { name }
}

pub fn label_in(name: &str) -> Option<&str> {
    Some(name.strip_prefix(PREFIX)?.split_once("__")?.0)
}

fn plain(text: &str) -> String {
    text.replace(|c: char| !(c.is_ascii_alphanumeric() || c == '-'), "_")
}

/// Ends `name` with the FNV-1a hash of what it stands for.
fn marked(name: &str, original: &str, max_length: usize) -> String {
    let hash = original
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{name:.*}_{hash:08x}", max_length - 9)
}
