//! The `glob` and `grep` tools.

use tenon_sdk::types::{LineMatch, Output, TextQuery};
use tenon_sdk::{Error, Result, Scope, Tool, fs};

const MAX_PATHS: u32 = 100;
const MAX_MATCHES: u32 = 250;
const MAX_LINE_BYTES: u32 = 2000;
const MAX_OUTPUT_BYTES: usize = 50 << 10;
const TIME_LIMIT_SECONDS: u64 = 30;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct GlobArgs {
    /// Such as `src/**/*.{ts,tsx}`. Without a `/` it matches file names at any depth.
    pattern: String,
    /// The folder to search. By default, the current.
    path: Option<String>,
}

struct Glob;

impl Tool for Glob {
    const NAME: &str = "glob";
    const DESCRIPTION: &str =
        "Finds files by name, including hidden and ignored ones. Lists up to 100, the newest first.";
    const CONCURRENT: bool = true;
    type Args = GlobArgs;

    async fn run(scope: &Scope, GlobArgs { pattern, path }: GlobArgs) -> Result<Output> {
        let found = in_time(scope, fs::glob(scope, pattern, or_current(path), MAX_PATHS)).await?;
        let (shown, total, paths) = (found.paths.len(), found.total, found.paths.join("\n"));
        Ok(Output::text(match total {
            0 => "No files found.".to_owned(),
            _ if total == shown as u64 => paths,
            _ => format!("{paths}\n\n(The newest {shown} of {total} files. Narrow the pattern or the path.)"),
        }))
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct GrepArgs {
    /// A regular expression in ripgrep's syntax, matched within a line. Start it with `(?i)` to ignore case.
    pattern: String,
    /// A file or folder to search. By default, the current.
    path: Option<String>,
    /// A glob that files must match, such as `*.{c,h}`.
    include: Option<String>,
}

struct Grep;

impl Tool for Grep {
    const NAME: &str = "grep";
    const DESCRIPTION: &str = "Searches the contents of files, and lists up to 250 matching lines as \
        `path:line: text`. Skips binary files, and hidden or ignored ones unless `path` names them.";
    const CONCURRENT: bool = true;
    type Args = GrepArgs;

    async fn run(scope: &Scope, GrepArgs { pattern, path, include }: GrepArgs) -> Result<Output> {
        let path = or_current(path);
        let query =
            TextQuery { pattern, path, include, max_matches: MAX_MATCHES, max_line_bytes: MAX_LINE_BYTES };
        let found = in_time(scope, fs::grep(scope, query)).await?;
        let mut bytes = 0;
        let fits = |line: &String| {
            bytes += line.len() + 1;
            bytes <= MAX_OUTPUT_BYTES
        };
        let lines: Vec<_> = found.matches.iter().map(describe).take_while(fits).collect();
        let (shown, lines) = (lines.len(), lines.join("\n"));
        Ok(Output::text(match found.matches.len() {
            0 => "No matches found.".to_owned(),
            total if total == shown && !found.more => lines,
            _ => format!(
                "{lines}\n\n(The first {shown} matches; there are more. Narrow the pattern or the path.)"
            ),
        }))
    }
}

fn describe(LineMatch { path, line, text, cut }: &LineMatch) -> String {
    format!("{path}:{line}: {text}{}", if *cut { " [line cut around the match]" } else { "" })
}

fn or_current(path: Option<String>) -> String {
    path.filter(|path| !path.is_empty()).unwrap_or_else(|| ".".to_owned())
}

/// A search that is given up on stops when the call's scope ends.
async fn in_time<T>(scope: &Scope, search: impl Future<Output = Result<T>>) -> Result<T> {
    scope.within(TIME_LIMIT_SECONDS * 1000, search).await?.unwrap_or_else(|| {
        let message = format!("the search was stopped after {TIME_LIMIT_SECONDS} s; narrow the path");
        Err(Error::failed("SEARCH_TIMEOUT", message))
    })
}

tenon_sdk::plugin!(tools: [Glob, Grep]);
