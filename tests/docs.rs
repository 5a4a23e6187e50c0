//! Keeps the manual's links and examples working.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Rig;

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let pages = |path: PathBuf| match path.file_name().unwrap().to_str().unwrap() {
        name if name.starts_with('.') || name == "target" => vec![],
        name if name.ends_with(".md") => vec![path],
        _ if path.is_dir() => pages_in(&path),
        _ => vec![],
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| pages(entry.unwrap().path())).collect()
}

/// The page without its fenced blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// Each relative link of the page, as the file that it leads to and its anchor, which may be empty.
fn links(page: &Path) -> Vec<(PathBuf, String)> {
    let prose = prose(page);
    let targets = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    let resolve = |target: &str| {
        let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
        (if file.is_empty() { page.to_owned() } else { page.with_file_name(file) }, anchor.to_owned())
    };
    targets.filter(|target| !target.contains("://")).map(resolve).collect()
}

/// By the rule with which GitHub names a heading.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let is_kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    prose(page).lines().filter(|line| line.starts_with('#')).any(|heading| {
        let words: String = heading.to_lowercase().chars().filter(is_kept).collect();
        words.trim().replace(' ', "-") == anchor
    })
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (mut followed, mut broken) = (0, Vec::new());
    for page in pages_in(&project()) {
        for (file, anchor) in links(&page) {
            followed += 1;
            if !(file.exists() && (anchor.is_empty() || has_anchor(&file, &anchor))) {
                broken.push(format!("{} links to {}#{anchor}", page.display(), file.display()));
            }
        }
    }
    assert!(followed > 0);
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_leads_to_every_page_of_the_manual() {
    let linked: Vec<_> = links(&project().join("README.md")).into_iter().map(|(file, _)| file).collect();
    let mut missing = pages_in(&project().join("docs"));
    missing.retain(|page| !linked.contains(page));
    assert!(missing.is_empty(), "{missing:?}");
}

/// The pages about plugins have other lists in YAML, and `authoring::manual` follows those.
#[test]
fn every_patch_in_the_manual_is_accepted() {
    let (rig, docs) = (Rig::new(), project().join("docs"));
    let mut tried = 0;
    for page in pages_in(&docs).into_iter().filter(|page| page.parent() == Some(&docs)) {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            if !block.lines().any(|line| line.starts_with("- id:") || line.starts_with("- insert:")) {
                continue;
            }
            let named = block.strip_prefix("# ~/.tenon/profiles/").and_then(|rest| rest.split('.').next());
            rig.write("example.yml", block);
            let profile = named.unwrap_or("headless");
            let run = rig.run(&["--profile", profile, "--patch", "example.yml", "--dump-config"]);
            assert_eq!(run.stderr, "", "{}:\n{block}", page.display());
            run.assert_code(0);
            tried += 1;
        }
    }
    assert!(tried > 0);
}
