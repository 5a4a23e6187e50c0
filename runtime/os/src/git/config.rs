//! Reads git's configuration in the plain form that git itself writes, and no other: a line that
//! two parsers could read differently counts as unknown.

/// What `git init` and `git clone` write, and an identity. None names a program or another file.
const INERT: [&str; 20] = [
    "core.repositoryformatversion",
    "core.filemode",
    "core.bare",
    "core.logallrefupdates",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
    "core.autocrlf",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "extensions.objectformat",
    "extensions.refstorage",
    "init.defaultbranch",
    "commit.gpgsign",
    "user.name",
    "user.email",
    "remote.url",
    "remote.fetch",
    "branch.remote",
    "branch.merge",
];

enum Line<'a> {
    Heading,
    /// `section.key` in lower case, and the value.
    Setting(String, &'a str),
    Unknown,
}

/// The text without the lines that are not known to be harmless, if it has any.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) fn disarm(text: &str) -> Option<String> {
    let is_inert = |line: &Line| match line {
        Line::Heading => true,
        Line::Setting(name, _) => INERT.contains(&name.as_str()),
        Line::Unknown => false,
    };
    let (kept, dropped): (Vec<_>, Vec<_>) = lines(text).partition(|(_, line)| is_inert(line));
    (!dropped.is_empty()).then(|| kept.into_iter().flat_map(|(text, _)| [text, "\n"]).collect())
}

pub(super) fn worktree(text: &str) -> Option<&str> {
    lines(text).find_map(|(_, line)| match line {
        Line::Setting(name, value) if name == "core.worktree" => Some(value),
        _ => None,
    })
}

fn lines(text: &str) -> impl Iterator<Item = (&str, Line<'_>)> {
    let mut section = None;
    text.lines().filter(|line| !line.trim_ascii().is_empty()).map(move |whole| {
        let line = whole.trim_ascii();
        let is_plain = !line.contains(|c: char| c == '\\' || c.is_control());
        let meaning = if line.starts_with('[') {
            section = heading(line).filter(|_| is_plain);
            section.map(|_| Line::Heading)
        } else {
            section.zip(line.split_once('=')).filter(|_| is_plain).map(|(section, (key, value))| {
                let name = format!("{section}.{}", key.trim_ascii()).to_ascii_lowercase();
                Line::Setting(name, value.trim_ascii())
            })
        };
        (whole, meaning.unwrap_or(Line::Unknown))
    })
}

/// The section of `[section]` or `[section "name"]`.
fn heading(line: &str) -> Option<&str> {
    let inside = line.strip_prefix('[')?.strip_suffix(']')?;
    let section = match inside.split_once(" \"") {
        Some((section, name)) => {
            name.strip_suffix('"').filter(|name| !name.contains('"')).and(Some(section))?
        }
        None => inside,
    };
    section.bytes().all(|byte| byte.is_ascii_alphabetic()).then_some(section)
}

#[cfg(test)]
mod tests {
    use super::disarm;

    const FRESH: &str = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://example.com/a.git\n";

    #[test]
    fn what_init_and_clone_write_is_left_alone() {
        assert_eq!(disarm(FRESH), None);
        assert_eq!(disarm(&FRESH.replace('\n', "\r\n\r\n")), None);
    }

    #[test]
    fn other_settings_are_dropped_however_they_are_spelt() {
        for (added, kept) in [
            ("\tuploadpack = run", ""),
            ("[CORE]\nFsMonitor=run", "[CORE]\n"),
            ("[core] pager = run", ""),
            ("[user \"a\"] [core] pager = \"]\nurl = a", ""),
            ("[user]\nname = a\\\n[core]\npager = run", "[user]\n[core]\n"),
            ("[include]\npath = ../more", "[include]\n"),
        ] {
            assert_eq!(disarm(&format!("{FRESH}{added}")), Some(format!("{FRESH}{kept}")), "{added}");
        }
    }
}
