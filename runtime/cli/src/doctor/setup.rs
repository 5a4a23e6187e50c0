//! The home, the configuration and the secrets that it names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use tenon_config::HttpGrant;
use tenon_os::credentials::Credentials;
use tenon_os::http::{self, Allowed, Secret};

use super::{Check, Verdict};
use crate::launch::Blueprint;
use crate::trust::Standing;

pub fn home(home: &Path) -> Check {
    let nearest = home.ancestors().find(|folder| folder.exists()).unwrap_or(home);
    match tempfile::tempfile_in(nearest) {
        Ok(_) => Verdict::Ok.because(format_args!("the home is {}", home.display())),
        Err(error) => Verdict::Failed.because(format_args!(
            "the home, {}, cannot be written: {error}\nset TENON_HOME to a folder of your own",
            home.display()
        )),
    }
}

pub fn configuration(blueprint: &Result<Blueprint>) -> Check {
    let project = blueprint.as_ref().map(|blueprint| &blueprint.project);
    match project.map(|project| (&project.standing, project.ignored.keys().next())) {
        Ok((Standing::NoPatch | Standing::Trusted(_), None)) => {
            Verdict::Ok.because("the configuration loads")
        }
        Ok((Standing::NoPatch | Standing::Trusted(_), Some(file))) => Verdict::Warning.because(format_args!(
            "the configuration loads, without this project's {}\n`tenon trust` says why",
            file.display()
        )),
        Ok(_) => Verdict::Warning
            .because("the configuration loads, without this project's patch\n`tenon trust` says why"),
        Err(error) => Verdict::Failed.because(error),
    }
}

/// Tests each key's presence and form. Nothing is sent.
pub fn keys(blueprint: &Blueprint, home: &Path) -> Vec<Check> {
    let stored = Credentials::in_home(home);
    let (mut usable, mut missing) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
    let mut malformed = BTreeSet::new();
    for grant in blueprint.rows.iter().flat_map(|row| &row.grants.http) {
        let HttpGrant::WithSecret { origin, secret: name, header, .. } = grant else { continue };
        if stored.lacks(name) {
            missing.insert(name.as_str());
            continue;
        }
        let secret = Some(Secret { variable: name.clone(), header: header.clone(), stored: stored.clone() });
        let checked = http::check(&[Allowed { origin: origin.clone(), secret }], origin);
        match checked.and_then(|()| http::origin_of(origin)) {
            Ok(origin) => usable.entry(name).or_default().insert(origin),
            Err(error) => malformed.insert(error.to_string()),
        };
    }
    let present = usable.iter().map(|(name, origins)| {
        let origins = Vec::from_iter(origins.iter().map(String::as_str)).join(", ");
        Verdict::Ok.because(format_args!("{name} is set, and goes only to {origins}"))
    });
    let mut checks: Vec<_> =
        present.chain(malformed.iter().map(|why| Verdict::Failed.because(why))).collect();
    if checks.is_empty() && !missing.is_empty() {
        let names = Vec::from_iter(missing).join(", ");
        checks.push(Verdict::Warning.because(format_args!(
            "no key is set\nset one of {names}, or store it with `tenon credentials set NAME`"
        )));
    }
    checks
}
