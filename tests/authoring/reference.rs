//! Makes `docs/plugins/wit.md` from `wit/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

const REGENERATE: &str = "TENON_REGENERATE=1 cargo test --release --test integration wit_reference";

const INTRODUCTION: &str = "\
# WIT reference

Every interface in [`wit/`](../../wit), without its `use` lines. A [project](projects.md) has the files under `.sdk/wit`.

| Kind | Is | Exporting it needs | Importing it needs |
|---|---|---|---|
| Service | provided by one plugin, and called by others | `provide` | `import` |
| Callback | called on the one plugin that a handle names | `provide` | `import` |
| Event, emit | told to every listener, with no waiting | `listen` | `import` |
| Event, parallel | told to all at once, and awaited | `listen` | `import` |
| Event, serial or bail | put to each in turn, until one answers | `listen` | `import` |
| Event, waterfall | passed from each listener to the next | `listen`, or `provide` to end it | `import`; a listener needs none |

The rest hold types, or are the host's, and state any [grant](../configuration.md#grants) that they need.
";

struct Interface {
    name: String,
    comment: String,
    body: String,
}

impl Interface {
    fn kind(&self) -> Option<&str> {
        let (label, _) = self.comment.split_once(':')?;
        ["Service", "Callback", "Event"].iter().any(|kind| label.starts_with(kind)).then_some(label)
    }
}

#[derive(Default)]
struct Package {
    comment: String,
    interfaces: Vec<Interface>,
}

/// The source is quoted, not parsed, so this relies on top-level items starting their lines.
fn read(source: &str, packages: &mut BTreeMap<String, Package>) {
    let (mut lines, mut package, mut comment) = (source.lines(), "", String::new());
    while let Some(line) = lines.next() {
        if let Some(text) = line.strip_prefix("///") {
            comment.extend([text.trim(), "\n"]);
            continue;
        }
        let comment = std::mem::take(&mut comment);
        if let Some(name) = line.strip_prefix("package ") {
            package = name.trim_end_matches(';');
            packages.entry(package.into()).or_default().comment += &comment;
        } else if let Some(name) = line.strip_prefix("interface ") {
            let name = name.strip_suffix(" {").expect("an interface opens on a line of its own").into();
            let (body, mut in_use) = (lines.by_ref().take_while(|line| *line != "}"), false);
            let body = body.filter(|line| {
                let is_use = in_use || line.starts_with("  use ");
                in_use = is_use && !line.ends_with(';');
                !is_use
            });
            let body: String =
                body.flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect();
            packages.get_mut(package).unwrap().interfaces.push(Interface { name, comment, body });
        }
    }
}

fn reference() -> String {
    let mut packages = BTreeMap::new();
    for (_, source) in tenon_toolchain::kit::under("wit") {
        read(source, &mut packages);
    }
    let mut page = format!("<!-- Generated from wit/ by: {REGENERATE} -->\n\n{INTRODUCTION}");
    for (id, Package { comment, interfaces }) in &packages {
        page += &format!("\n## {id}\n\n{comment}\n");
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for interface @ Interface { name, .. } in interfaces {
            by_kind
                .entry(interface.kind().unwrap_or("Interfaces"))
                .or_default()
                .push(format!("[{name}](#{name})"));
        }
        page.extend(by_kind.iter().map(|(kind, links)| format!("- **{kind}:** {}\n", links.join(", "))));
        for Interface { name, comment, body } in interfaces {
            let gap = if comment.is_empty() { "" } else { "\n" };
            page += &format!("\n### {name}\n\n{comment}{gap}```wit\n{}\n```\n", body.trim());
        }
    }
    page
}

#[test]
fn the_wit_reference_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/plugins/wit.md");
    if env::var_os("TENON_REGENERATE").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == reference(),
        "docs/plugins/wit.md is stale; run:\n  {REGENERATE}"
    );
}
