//! Undoes logged changes to files, but only where nothing else has touched them.

use std::collections::BTreeMap;
use std::fmt;

use tenon_log::change::{FileChange, hash};
use tenon_sdk::{Blob, Error, Result, files, scopes};

/// Above all that `write` and `edit` can make.
const MAX_FILE_BYTES: u64 = 16 << 20;
const CHANGED: &str = "something else has changed it";

/// `None` is a file that does not exist.
type Content = Option<Vec<u8>>;

/// It holds no contents, so that memory follows the largest file and not their sum.
pub struct Plan(Vec<(String, Vec<FileChange>, Verdict)>);

enum Verdict {
    Restore,
    Remove,
    Leave(String),
}

impl Plan {
    pub async fn new(changes: BTreeMap<String, Vec<FileChange>>) -> Self {
        let mut plan = Vec::new();
        for (path, changes) in changes {
            let verdict = match earlier(&path, &changes).await {
                Ok(None) => continue,
                Ok(Some(Some(_))) => Verdict::Restore,
                Ok(Some(None)) => Verdict::Remove,
                Err(why) => Verdict::Leave(why),
            };
            plan.push((path, changes, verdict));
        }
        Self(plan)
    }

    pub fn has_work(&self) -> bool {
        self.0.iter().any(|(.., verdict)| !matches!(verdict, Verdict::Leave(_)))
    }

    /// Each file is looked at again, since a person may have taken long to answer.
    pub async fn carry_out(&self) -> Result<()> {
        let scope = scopes::own();
        for (path, changes, _) in self.0.iter().filter(|(.., verdict)| !matches!(verdict, Verdict::Leave(_)))
        {
            let done = match earlier(path, changes).await {
                Ok(None) => Ok(()),
                Ok(Some(Some(content))) => {
                    files::write(&scope, path.clone(), &Blob::from_bytes(&content)?).await
                }
                Ok(Some(None)) => files::remove(&scope, path.clone()).await,
                Err(why) => Err(Error::failed("IO", why)),
            };
            done.map_err(|why| {
                Error::failed("IO", format!("stopped at {path}: {why}\n  run it again to go on from there"))
            })?;
        }
        Ok(())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (path, _, verdict) in &self.0 {
            match verdict {
                Verdict::Restore => writeln!(f, "restore  {path:?}"),
                Verdict::Remove => writeln!(f, "remove   {path:?}"),
                Verdict::Leave(why) => writeln!(f, "leave    {path:?}: {why}"),
            }?;
        }
        f.write_str("What commands have changed is not restored.")
    }
}

/// What the file held before all of `changes`, unless it holds that now; or why it is to be left.
async fn earlier(path: &str, changes: &[FileChange]) -> Result<Option<Content>, String> {
    if path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err("it is git's".into());
    }
    let mut content = current(path).await?;
    let mut state = content.as_deref().map(hash);
    if changes.first().is_none_or(|first| first.before == state) {
        return Ok(None);
    }
    for change in changes.iter().rev() {
        // A change is logged first, so one that then failed is in the log too.
        if state == change.before {
            continue;
        }
        let after = content.filter(|_| state.as_ref() == Some(&change.after)).ok_or(CHANGED)?;
        let undo = |_| change.undo(&after).ok_or("the log does not have its earlier content");
        content = change.before.as_ref().map(undo).transpose()?;
        state.clone_from(&change.before);
    }
    let ceiling = scopes::own().ceiling();
    let is_writable = ceiling.writable.iter().any(|root| std::path::Path::new(path).starts_with(root));
    if ceiling.sandboxed && !is_writable {
        return Err("it is outside what --permission allows".into());
    }
    Ok(Some(content))
}

async fn current(path: &str) -> Result<Content, String> {
    let scope = scopes::own();
    match files::stat(&scope, path.into()).await {
        Err(error) if error.code() == "FS_NOT_FOUND" => Ok(None),
        Err(error) => Err(error.to_string()),
        // Logged paths have no links in them, so one has been put in the way.
        Ok(info) if info.path != path || info.size > MAX_FILE_BYTES => Err(CHANGED.into()),
        Ok(_) => match files::read(&scope, path.into(), 0, MAX_FILE_BYTES).await {
            Ok(blob) => Ok(Some(blob.to_vec())),
            Err(error) => Err(error.to_string()),
        },
    }
}
