//! Finds the files of skills, and reads the start of each.

use tenon_sdk::project::{self, join};
use tenon_sdk::types::{FileKind, FolderEntry};
use tenon_sdk::{Error, Result, Scope, fs, fs_survey, text};

use crate::front_matter::Document;
use crate::skill::{FILE_NAME, MAX_FILE_BYTES};

const FOLDERS: [&str; 3] = [".dsh/skills", ".agents/skills", ".claude/skills"];
/// Enough for nearly every front matter. A longer one costs a second read.
const START_BYTES: u64 = 2048;
/// Skills may be sorted into folders, and those into folders.
const MAX_DEPTH: usize = 3;
const MAX_CANDIDATES: usize = 2_000;
/// What a repository of skills has beside them.
const NOT_SKILLS: [&str; 7] =
    ["readme.md", "license.md", "changelog.md", "contributing.md", "agents.md", "claude.md", "node_modules"];

pub struct Found {
    pub path: String,
    /// The start of the file, or why there is none.
    pub start: Result<String, String>,
}

/// The folders that may hold skills. An earlier one wins a name.
pub async fn roots(scope: &Scope, configured: &[String]) -> Result<Vec<String>> {
    let (homes, project) = (fs_survey::homes().await?, project::folders(scope).await);
    let within = |folder: &String| FOLDERS.map(|name| join(folder, name));
    let configured = configured.iter().filter_map(|path| match path.strip_prefix("~/") {
        Some(rest) => Some(join(homes.user.as_ref()?, rest)),
        None => Some(join(&project[0], path)),
    });
    let all = project.iter().flat_map(within).chain(configured).chain([join(&homes.tenon, "skills")]);
    let mut roots = Vec::new();
    for root in all.chain(homes.user.iter().flat_map(within)) {
        if !roots.contains(&root) {
            roots.push(root);
        }
    }
    Ok(roots)
}

pub async fn under(scope: &Scope, root: &str) -> Result<Vec<Found>> {
    let mut search = Search { scope, room: MAX_CANDIDATES, found: Vec::new() };
    let searched = match fs_survey::entries(scope, root.to_owned(), Vec::new()).await {
        Err(error) if error.code() == "FS_NOT_FOUND" => Ok(()),
        Err(error) => Err(error),
        Ok(entries) => search.folder(root, entries, 1).await,
    };
    match searched {
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(error) => search.skip(root.to_owned(), error),
        Ok(()) => {}
    }
    Ok(search.found)
}

/// Enough of each file to hold its front matter.
pub async fn starts(scope: &Scope, paths: Vec<String>) -> Result<Vec<Result<String>>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let (joined, files) = fs_survey::read_each(scope, paths, START_BYTES).await?;
    let (joined, mut read, mut unfinished) = (joined.to_vec(), Vec::new(), Vec::new());
    let mut rest = joined.as_slice();
    for file in files {
        let start = file.and_then(|file| {
            let start =
                text::decode(rest.split_off(..file.size.min(START_BYTES) as usize).unwrap_or_default());
            if file.size > MAX_FILE_BYTES {
                let advice = "move the details to other files in its folder";
                return Err(Error::failed(
                    "TOO_LARGE",
                    format!("it is over {} KiB; {advice}", MAX_FILE_BYTES >> 10),
                ));
            }
            if file.size > START_BYTES && Document::parse(&start).is_none_or(|it| it.body.is_empty()) {
                unfinished.push((read.len(), file.path));
            }
            Ok(start)
        });
        read.push(start);
    }
    for (index, path) in unfinished {
        let whole = fs::read(scope, path, 0, MAX_FILE_BYTES).await;
        read[index] = whole.map(|blob| text::decode(&blob.to_vec()));
    }
    Ok(read)
}

struct Search<'a> {
    scope: &'a Scope,
    /// How many more files and folders may be looked at, since links can make a tree endless.
    room: usize,
    found: Vec<Found>,
}

impl Search<'_> {
    async fn folder(&mut self, folder: &str, entries: Vec<FolderEntry>, depth: usize) -> Result<()> {
        let mut candidates = Vec::new();
        for FolderEntry { name, kind } in entries {
            let (path, name) = (join(folder, &name), name.to_lowercase());
            match kind {
                _ if name.starts_with('.') || NOT_SKILLS.contains(&name.as_str()) => {}
                FileKind::Directory => candidates.push((join(&path, FILE_NAME), Some(path))),
                FileKind::File if depth == 1 && name.ends_with(".md") => candidates.push((path, None)),
                FileKind::File => {}
                FileKind::Other => {
                    self.skip(path, "it is a link that leads nowhere, or not a file or folder")
                }
            }
        }
        let is_cut = candidates.len() > self.room;
        candidates.truncate(self.room);
        self.room -= candidates.len();

        let read = starts(self.scope, candidates.iter().map(|(file, _)| file.clone()).collect()).await?;
        let mut without_file = Vec::new();
        for ((path, own_folder), start) in candidates.into_iter().zip(read) {
            match (start, own_folder) {
                (Err(error), Some(folder)) if error.code() == "FS_NOT_FOUND" => without_file.push(folder),
                (start, _) => self.keep(path, start),
            }
        }
        for folder in without_file {
            Box::pin(self.look_closer(folder, depth)).await?;
        }
        match is_cut {
            true => Err(Error::failed(
                "TOO_MANY",
                format!(
                    "only its first {MAX_CANDIDATES} entries are read; move the rest to another folder of skills"
                ),
            )),
            false => Ok(()),
        }
    }

    /// The folder has no `SKILL.md`, unless in another case. Otherwise it may group further skills.
    async fn look_closer(&mut self, folder: String, depth: usize) -> Result<()> {
        let entries = match fs_survey::entries(self.scope, folder.clone(), Vec::new()).await {
            Ok(entries) => entries,
            Err(error) => {
                self.skip(folder, error);
                return Ok(());
            }
        };
        if let Some(file) = entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(FILE_NAME)) {
            let path = join(&folder, &file.name);
            let start = starts(self.scope, vec![path.clone()]).await?.remove(0);
            self.keep(path, start);
            return Ok(());
        }
        let before = self.found.len();
        if depth < MAX_DEPTH {
            self.folder(&folder, entries, depth + 1).await?;
        }
        if depth == 1 && self.found.len() == before {
            self.skip(folder, format!("it has no {FILE_NAME}"));
        }
        Ok(())
    }

    fn keep(&mut self, path: String, start: Result<String>) {
        self.found.push(Found { path, start: start.map_err(|error| error.to_string()) });
    }

    fn skip(&mut self, path: String, reason: impl ToString) {
        self.found.push(Found { path, start: Err(reason.to_string()) });
    }
}
