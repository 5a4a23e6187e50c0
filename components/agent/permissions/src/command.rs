//! Reads as much of a shell command as can be read with certainty. What cannot be read is
//! never allowed by a rule, and is searched word by word for what a rule denies.

use std::mem::take;

pub type Words = Vec<String>;

/// Programs and keywords whose arguments are themselves a command.
const WRAPPERS: &str = "bash builtin busybox case chroot chrt command coproc dash do doas elif else env eval \
    exec find fish flock for function if ionice ksh nice nohup nsenter parallel runuser script select setsid \
    sh source stdbuf strace su sudo taskset then time timeout trap unshare until watch while xargs zsh .";

/// Outside quotes, each of these expands, redirects, groups or comments.
const SPECIAL: &str = "$`\\<>(){}[]*?~#!";
const SEPARATORS: &str = ";&|\n";
/// The redirections that touch no file.
const HARMLESS: [&str; 7] =
    ["2>&1", ">&2", ">/dev/null", "> /dev/null", "2>/dev/null", "2> /dev/null", "</dev/null"];

/// The words of a script that is one simple command, with nothing for the shell to expand.
pub fn literal(script: &str) -> Option<Words> {
    let [words] = simple_commands(script.trim_matches([' ', '\t', '\n']))?.try_into().ok()?;
    Some(words).filter(|words| !words.is_empty())
}

/// Whether the command runs another, which its first word does not name.
pub fn is_indirect(words: &[String]) -> bool {
    words
        .first()
        .is_some_and(|first| first.contains('=') || WRAPPERS.split(' ').any(|name| name == program(first)))
}

/// The commands of a list or pipeline, if each is certainly what its words say.
pub fn certain(script: &str) -> Option<Vec<Words>> {
    let commands: Vec<_> = simple_commands(script)?.into_iter().filter(|words| !words.is_empty()).collect();
    Some(commands).filter(|commands| !commands.is_empty() && !commands.iter().any(|words| is_indirect(words)))
}

/// Whether any part of the script could be the program of `pattern`, with its arguments in order.
pub fn may_run(script: &str, pattern: &[String]) -> bool {
    match certain(script) {
        Some(commands) => commands.iter().any(|words| resembles(words, pattern)),
        None => {
            let (words, pattern) = (fragments(script), fragments(&pattern.join(" ")));
            let is_program =
                |word: &String| pattern.first().is_none_or(|name| program(name) == program(word));
            // What follows a later mention also follows the first.
            words.iter().position(is_program).is_some_and(|start| resembles(&words[start..], &pattern))
        }
    }
}

/// The words that could name a file, redirections included.
pub fn operands(script: &str) -> Words {
    certain(script).into_iter().flatten().flatten().chain(fragments(script)).collect()
}

fn resembles(words: &[String], pattern: &[String]) -> bool {
    let Some((name, wanted)) = pattern.split_first() else { return true };
    let mut words = words.iter();
    words.next().is_some_and(|first| program(first) == program(name))
        && wanted.iter().all(|argument| words.any(|word| word == argument))
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Every run of ordinary characters, whether quoted, nested or commented out.
fn fragments(script: &str) -> Words {
    let bare = script.replace("\\\n", "").replace(['\\', '\'', '"'], "");
    let is_break =
        |c: char| c.is_whitespace() || "=,".contains(c) || SPECIAL.contains(c) || SEPARATORS.contains(c);
    bare.split(is_break).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// `None` unless the script is only words, quotes, separators and harmless redirections.
fn simple_commands(script: &str) -> Option<Vec<Words>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Words::new(), None::<String>);
    let mut characters = script.chars();
    while let Some(character) = characters.next() {
        match character {
            '\'' | '"' => {
                let (quoted, rest) = characters.as_str().split_once(character)?;
                if character == '"' && quoted.contains(['$', '`', '\\']) {
                    return None;
                }
                word.get_or_insert_default().push_str(quoted);
                characters = rest.chars();
            }
            ' ' | '\t' => {
                words.extend(word.take());
                characters = after_harmless(characters.as_str()).chars();
            }
            _ if SEPARATORS.contains(character) => {
                words.extend(word.take());
                commands.push(take(&mut words));
            }
            _ if SPECIAL.contains(character) || character.is_control() => return None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    commands.push(words);
    Some(commands)
}

fn after_harmless(text: &str) -> &str {
    let ends_word = |rest: &&str| rest.chars().next().is_none_or(|c| c == ' ' || SEPARATORS.contains(c));
    HARMLESS.iter().find_map(|redirection| text.strip_prefix(redirection).filter(ends_word)).unwrap_or(text)
}
