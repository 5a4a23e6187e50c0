//! Fits instruction files into their budget and words the message.

use tenon_sdk::text::reminder;

use crate::discover::File;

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

/// `folder` is that of nested files, which apply there alone.
pub fn message(files: &[File], folder: Option<&str>) -> String {
    let sections: String = files.iter().map(section).collect();
    reminder(&match (folder, files.is_empty()) {
        (None, true) => "The project's instruction files are gone, and no longer apply.".to_owned(),
        (Some(folder), true) => format!("The instruction files of {folder} are gone, and no longer apply."),
        (None, false) => format!(
            "Follow these instructions of the project, which replace any earlier copy. Where they \
             differ, a later file wins, and the user wins over all.\n{sections}"
        ),
        (Some(folder), false) => format!(
            "Follow these instructions too when you work under {folder}. There they win over those of \
             the folders above.\n{sections}"
        ),
    })
}

fn section(File { path, text, cut }: &File) -> String {
    let notice = if *cut { "[This file was cut here. Read the rest of it if you need it.]\n" } else { "" };
    format!("\nFrom {path}:\n\n{text}\n{notice}")
}
