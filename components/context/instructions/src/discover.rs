//! Finds and reads instruction files, and the files that they import with `@`.

use std::path::Path;

use tenon_sdk::project::{self, join};
use tenon_sdk::types::FileKind;
use tenon_sdk::{Error, Result, Scope, fs, fs_survey, text};

use crate::mention;

const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"];
const MAX_IMPORT_DEPTH: usize = 4;
/// Of one file.
const MAX_MENTIONS: usize = 32;
const MAX_IMPORTS: usize = 32;

pub struct File {
    pub path: String,
    pub text: String,
    /// The file goes on beyond `text`.
    pub cut: bool,
}

/// The files of some folders, each read up to `max_bytes`.
pub struct Reader<'a> {
    scope: &'a Scope,
    max_bytes: usize,
    imports: usize,
    pub files: Vec<File>,
    /// A file that cannot be read is no reason to stop the turn, but the person should know.
    pub problems: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(scope: &'a Scope, max_bytes: usize) -> Self {
        Self { scope, max_bytes, imports: 0, files: Vec::new(), problems: Vec::new() }
    }

    /// The user's own files, then those from the project's root down to the workspace.
    pub async fn read_standing(&mut self) -> Result<()> {
        let project = project::folders(self.scope).await;
        let homes = fs_survey::homes()
            .await
            .into_iter()
            .flat_map(|homes| homes.user.map(|home| join(&home, ".agents")).into_iter().chain([homes.tenon]));
        let root = project[project.len() - 1].as_str();
        let own = homes.filter(|home| !project.contains(home)).map(|home| (home, "/"));
        for (folder, fence) in own.chain(project.iter().rev().map(|folder| (folder.clone(), root))) {
            self.read(paths_in(self.scope, &folder).await, fence).await?;
        }
        Ok(())
    }

    /// Imports cannot leave `fence`, since a project's files are read without trust.
    pub async fn read(&mut self, paths: Vec<String>, fence: &str) -> Result<()> {
        let first_of_folder = self.files.len();
        let mut pending: Vec<_> = paths.into_iter().rev().map(|path| (path, 0)).collect();
        while let Some((path, depth)) = pending.pop() {
            let Some(file) = self.read_one(path).await? else { continue };
            if !self.may_lead_there(&file.path, fence).await {
                let why = "it links out of the project, to a file that is not Markdown";
                self.problems.push(format!("the instructions in {} were left out: {why}", file.path));
                continue;
            }
            // CLAUDE.md is often a copy of AGENTS.md, or a link to it.
            let is_copy = self.files[first_of_folder..].iter().any(|other| other.text == file.text);
            if is_copy || self.files.iter().any(|other| other.path == file.path) {
                continue;
            }
            if depth < MAX_IMPORT_DEPTH {
                let imports = self.imports_of(&file, fence).await;
                pending.extend(imports.into_iter().rev().map(|path| (path, depth + 1)));
            }
            self.files.push(file);
        }
        Ok(())
    }

    /// People link to notes of their own, but a clone must not have a shell's history sent to the model.
    async fn may_lead_there(&self, path: &str, fence: &str) -> bool {
        fs::stat(self.scope, path.into()).await.is_ok_and(|target| {
            Path::new(&target.path).starts_with(fence) || target.path.to_ascii_lowercase().ends_with(".md")
        })
    }

    async fn read_one(&mut self, path: String) -> Result<Option<File>> {
        // UTF-16 takes two bytes where UTF-8 may take one.
        let length = 2 * (self.max_bytes + 2);
        let problem = match fs::read(self.scope, path.clone(), 0, length as u64).await {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) if error.code() == "FS_NOT_FOUND" => return Ok(None),
            Err(error) => error.to_string(),
            Ok(blob) => match text::decode(&blob.to_vec()).trim() {
                "" => return Ok(None),
                text if text.contains('\0') => "it is not text".to_owned(),
                text => {
                    return Ok(Some(File { path, text: text.to_owned(), cut: blob.size() == length as u64 }));
                }
            },
        };
        self.problems.push(format!("the instructions in {path} were left out: {problem}"));
        Ok(None)
    }

    async fn imports_of(&mut self, file: &File, fence: &str) -> Vec<String> {
        let folder = Path::new(&file.path).parent().and_then(Path::to_str).unwrap_or_default();
        let mut paths = Vec::new();
        for mention in mention::all(&file.text, MAX_MENTIONS) {
            let Ok(Some(target)) = mention.resolve(self.scope, folder).await else { continue };
            let why = match target.file {
                found if found.kind != FileKind::File => continue,
                found if !Path::new(&found.path).starts_with(fence) => "it is outside the project".to_owned(),
                _ if self.imports == MAX_IMPORTS => format!("{MAX_IMPORTS} files are imported already"),
                found => {
                    self.imports += 1;
                    paths.push(found.path);
                    continue;
                }
            };
            self.problems.push(format!("@{} in {} was not imported: {why}", mention.bare(), file.path));
        }
        paths
    }
}

/// Where the folder's instruction files may be. If it cannot be listed, only their usual case is tried.
pub async fn paths_in(scope: &Scope, folder: &str) -> Vec<String> {
    match fs_survey::entries(scope, folder.to_owned(), NAMES.map(String::from).into()).await {
        Ok(entries) => {
            let spelt = |name: &'static str| {
                entries.iter().filter(move |entry| entry.name.eq_ignore_ascii_case(name))
            };
            NAMES.into_iter().flat_map(spelt).map(|entry| join(folder, &entry.name)).collect()
        }
        Err(error) if error.code() == "FS_NOT_FOUND" => Vec::new(),
        Err(_) => NAMES.map(|name| join(folder, name)).into(),
    }
}
