//! Paths as text, with no look at the disk.

/// `path` as seen from the absolute `directory`: free of `.` and `..`, but with its links left in.
pub fn as_spelt(directory: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { directory };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    format!("/{}", parts.join("/"))
}
