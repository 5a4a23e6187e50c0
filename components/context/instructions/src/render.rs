//! Fits instruction files into their budget and words the message.

use crate::discover::File;

const OPEN: &str = "<system-reminder>";
const CLOSE: &str = "</system-reminder>";

/// Shares the budget evenly, and what a small file leaves goes to the larger ones. So a huge file at
/// the root cannot crowd out a short one nearer the work.
pub fn fit(files: &mut [File], mut budget: usize) {
    let mut largest_first: Vec<_> = files.iter_mut().collect();
    largest_first.sort_by_key(|file| std::cmp::Reverse(file.text.len()));
    while let Some(file) = largest_first.pop() {
        let share = budget / (largest_first.len() + 1);
        if file.text.len() > share {
            file.text.truncate(file.text.floor_char_boundary(share));
            file.cut = true;
        }
        budget -= file.text.len();
    }
}

pub fn message(files: &[File]) -> String {
    if files.is_empty() {
        return format!("{OPEN}\nThe project's instruction files are gone, and no longer apply.\n{CLOSE}");
    }
    let sections: String = files.iter().map(section).collect();
    format!(
        "{OPEN}\nFollow these instructions of the project, which replace any earlier copy. Where they \
         differ, a later file wins, and the user wins over all.\n{sections}{CLOSE}"
    )
}

fn section(File { path, text, cut }: &File) -> String {
    let notice = if *cut { "[This file was cut here. Read the rest of it if you need it.]\n" } else { "" };
    // A file must not be able to end the reminder and go on in the user's voice.
    format!("\nFrom {path}:\n\n{text}\n{notice}").replace(CLOSE, "<\\/system-reminder>")
}
