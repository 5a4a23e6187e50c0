//! Colours comments, strings, numbers, keywords, types and calls. One small lexer serves every language.

use super::text::{Line, Style};

const COMMENT: Style = Style::DIM;
const STRING: Style = Style::GREEN;
const NUMBER: Style = Style::YELLOW;
const KEYWORD: Style = Style::MAGENTA;
const TYPE: Style = Style::CYAN;
const CALL: Style = Style::BLUE;

/// What opens a run of one style, what closes it, and whether it may span lines.
type Run = (&'static str, &'static str, Style, bool);

const SLASHES: Run = ("//", "\n", COMMENT, false);
const STARS: Run = ("/*", "*/", COMMENT, true);
const HASH: Run = ("#", "\n", COMMENT, false);
const DASHES: Run = ("--", "\n", COMMENT, false);
const DOUBLE: Run = ("\"", "\"", STRING, false);
const SINGLE: Run = ("'", "'", STRING, false);
const BACKTICK: Run = ("`", "`", STRING, true);
const LONG: [Run; 2] = [("\"\"\"", "\"\"\"", STRING, true), ("'''", "'''", STRING, true)];

/// Its names and file extensions, its runs and its keywords.
const LANGUAGES: [(&str, &[Run], &str); 11] = [
    (
        "rust rs wit",
        &[SLASHES, STARS, ("'\"", "'", STRING, false), ("\"", "\"", STRING, true)],
        "as async await break const continue crate dyn else enum false fn for func if impl in interface let loop \
         match mod move mut pub record ref resource return self static struct super trait true type unsafe use \
         variant where while",
    ),
    (
        "python py pyi",
        &[HASH, LONG[0], LONG[1], DOUBLE, SINGLE],
        "and as assert async await break case class continue def del elif else except False finally for from \
         global if import in is lambda match None nonlocal not or pass raise return self True try while with yield",
    ),
    (
        "javascript js jsx mjs cjs typescript ts tsx",
        &[SLASHES, STARS, DOUBLE, SINGLE, BACKTICK],
        "as async await break case catch class const continue default delete do else enum export extends false \
         finally for from function if implements import in instanceof interface let new null of return static \
         switch this throw true try type typeof undefined var void while yield",
    ),
    (
        "go golang",
        &[SLASHES, STARS, DOUBLE, SINGLE, BACKTICK],
        "break case chan const continue default defer else false for func go if import interface map nil package \
         range return select struct switch true type var",
    ),
    (
        "c h cpp cc cxx hpp c++ java kotlin kt cs csharp swift scala dart php zig",
        &[SLASHES, STARS, DOUBLE, SINGLE],
        "auto bool break case catch char class const continue default define do double else enum extends extern \
         false final float fn for fun func function if implements import include int interface let long namespace \
         new null nullptr override package private protected public return sizeof static struct switch template \
         this throw true try typedef unsigned using val var virtual void while",
    ),
    (
        "bash sh shell zsh console dockerfile makefile",
        &[HASH, DOUBLE, SINGLE],
        "case do done elif else esac exit export fi for function if in local return set then until while",
    ),
    (
        "ruby rb elixir ex",
        &[HASH, DOUBLE, SINGLE],
        "begin case class def do else elsif end ensure false if module nil require rescue return self true unless \
         when while yield",
    ),
    (
        "sql",
        &[DASHES, STARS, SINGLE],
        "alter and as by create delete distinct drop from group having in index insert into is join key left \
         limit not null on or order primary select set table union update values where with",
    ),
    (
        "lua",
        &[DASHES, DOUBLE, SINGLE],
        "and do else elseif end false for function if in local nil not or repeat return then true until while",
    ),
    ("json jsonc jsonl yaml yml toml ini css", &[STARS, HASH, DOUBLE, SINGLE], "false null true"),
    ("html xml svg vue", &[("<!--", "-->", COMMENT, true), DOUBLE], ""),
];

/// `language` is the label of a code block, or a file's extension.
pub fn highlight(code: &str, language: &str) -> Vec<Line> {
    let language = language.to_ascii_lowercase();
    if matches!(&*language, "diff" | "patch") {
        return code.lines().map(diff_line).collect();
    }
    let Some(&(names, runs, keywords)) = LANGUAGES.iter().find(|(names, ..)| has_word(names, &language))
    else {
        return code.lines().map(|line| Line::of(line, Style::PLAIN)).collect();
    };
    let (mut lines, mut start) = (vec![Line::default()], 0);
    let code = code.strip_suffix('\n').unwrap_or(code);
    while start < code.len() {
        let (length, style) =
            run(code, start, runs).unwrap_or_else(|| word(&code[start..], keywords, names == "sql"));
        for (index, part) in code[start..start + length].split('\n').enumerate() {
            lines.extend((index > 0).then(Line::default));
            lines.last_mut().into_iter().for_each(|line| line.push(part.trim_end_matches('\r'), style));
        }
        start += length;
    }
    lines
}

fn run(code: &str, start: usize, runs: &[Run]) -> Option<(usize, Style)> {
    let rest = &code[start..];
    let &(open, close, style, spans_lines) = runs.iter().find(|(open, ..)| rest.starts_with(open))?;
    // As in `$#`, `a#b` or `don't`.
    if matches!(open, "#" | "'") && code[..start].ends_with(|it: char| it.is_alphanumeric() || it == '$') {
        return None;
    }
    let mut characters = rest.char_indices().skip(open.len());
    while let Some((index, character)) = characters.next() {
        match character {
            '\n' if !spans_lines => return Some((index, style)),
            _ if rest[index..].starts_with(close) => return Some((index + close.len(), style)),
            '\\' if style == STRING => _ = characters.next(),
            _ => {}
        }
    }
    Some((rest.len(), style))
}

fn word(rest: &str, keywords: &str, ignores_case: bool) -> (usize, Style) {
    let length = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
    let word = &rest[..length];
    let style = match word.chars().next() {
        None => return (rest.ceil_char_boundary(1), Style::PLAIN),
        Some('0'..='9') => NUMBER,
        _ if has_word(keywords, word) || ignores_case && has_word(keywords, &word.to_lowercase()) => KEYWORD,
        Some('A'..='Z') if word.contains(char::is_lowercase) => TYPE,
        _ if rest[length..].starts_with('(') || rest[length..].starts_with("!(") => CALL,
        _ => Style::PLAIN,
    };
    (length, style)
}

fn has_word(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|known| known == word)
}

fn diff_line(line: &str) -> Line {
    let style = match line.chars().next() {
        Some('+') => Style::GREEN,
        Some('-') => Style::RED,
        Some('@') => Style::CYAN,
        _ => Style::PLAIN,
    };
    Line::of(line, style)
}
