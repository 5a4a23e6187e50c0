//! The skills that an agent has now.

use std::collections::BTreeMap;
use std::rc::Rc;

use tenon_sdk::{Error, PerAgent, Result, Scope};

use crate::discover::{self, Found};
use crate::skill::{self, Skill};

/// The file of each name when the turn began, so that loading one skill does not read them all.
static PATHS: PerAgent<Rc<BTreeMap<String, String>>> = PerAgent::new();

pub fn forget(scope: &Scope) {
    PATHS.remove(scope);
}

/// The skill that had this name when the turn began, as it is now, if it still has the name.
pub async fn recall(scope: &Scope, name: &str) -> Option<Skill> {
    let name = skill::normal_name(name);
    let path = PATHS.get(scope)?.get(&name)?.clone();
    let start = discover::starts(scope, vec![path.clone()]).await.ok()?.pop()?.ok()?;
    Skill::parse(&path, &start).ok().filter(|skill| skill.name == name)
}

#[derive(Default)]
pub struct Library {
    /// The project's first.
    pub skills: Vec<Skill>,
    pub skipped: Vec<Skipped>,
}

pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Library {
    pub async fn find(scope: &Scope, more_folders: &[String]) -> Result<Self> {
        let roots = match discover::roots(scope, more_folders).await {
            // The files are another provider's, and it cannot list folders.
            Err(Error::Unavailable(_)) => return Ok(Self::default()),
            roots => roots?,
        };
        let (mut library, mut by_name) = (Self::default(), BTreeMap::new());
        // One by one: most are missing, and each call in flight would take a thread of the host's.
        for root in roots {
            for Found { path, start } in discover::under(scope, &root).await? {
                let added =
                    start.and_then(|start| library.add(Skill::parse(&path, &start)?, start, &mut by_name));
                library.skipped.extend(added.err().map(|reason| Skipped { path, reason }));
            }
        }
        Ok(library)
    }

    pub fn remember(&self, scope: &Scope) {
        // The agent may have gone meanwhile, and nothing would then remove the record.
        if !scope.is_cancelled() {
            let paths = self.skills.iter().map(|skill| (skill.name.clone(), skill.path.clone()));
            PATHS.insert(scope, Rc::new(paths.collect()));
        }
    }

    /// `by_name` has the position and the start of the file of each skill so far.
    fn add(
        &mut self,
        skill: Skill,
        start: String,
        by_name: &mut BTreeMap<String, (usize, String)>,
    ) -> Result<(), String> {
        match by_name.get(&skill.name) {
            // Installers link or copy one skill into the folder of each agent.
            Some((_, other)) if *other == start => {}
            Some((winner, _)) => return Err(format!("{} has the same name", self.skills[*winner].path)),
            None => {
                by_name.insert(skill.name.clone(), (self.skills.len(), start));
                self.skills.push(skill);
            }
        }
        Ok(())
    }

    pub fn named(&self, name: &str) -> Option<&Skill> {
        let name = skill::normal_name(name);
        self.skills.iter().find(|skill| skill.name == name)
    }

    pub fn skipped_as(&self, name: &str) -> Option<&Skipped> {
        let name = skill::normal_name(name);
        self.skipped.iter().find(|skipped| skill::name_by_path(&skipped.path) == name)
    }

    /// Those for the model that have any of the words, the best first.
    pub fn matching(&self, words: &str) -> Vec<&Skill> {
        let words = skill::normal_name(words);
        let score = |skill: &Skill| -> usize {
            let description = skill.description.to_lowercase();
            let words = words.split('-').filter(|word| !word.is_empty()).take(16);
            words
                .map(|word| {
                    2 * usize::from(skill.name.contains(word)) + usize::from(description.contains(word))
                })
                .sum()
        };
        let mut scored: Vec<_> = self.for_model().map(|skill| (score(skill), skill)).collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        scored.into_iter().filter(|(score, _)| *score > 0).map(|(_, skill)| skill).collect()
    }

    pub fn for_model(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().filter(|skill| skill.for_model)
    }
}

impl std::fmt::Display for Skipped {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = format!("the skill {} was skipped: {}", self.path, self.reason);
        formatter.write_str(&tenon_sdk::text::one_line(&line, 600))
    }
}
