//! A preset's file: rows, and the rows of other presets that it includes.

use crate::composition::ROWS;
use crate::document::Document;
use crate::draft::{Draft, Layer};
use crate::error::{Error, Result};
use crate::library::{Kind, Library};
use crate::yaml::Node;

pub(crate) fn rows(library: &Library, name: &str) -> Result<Vec<Draft>> {
    rows_within(library, name, &[])
}

/// `including` names the presets that led here.
fn rows_within(library: &Library, name: &str, including: &[&str]) -> Result<Vec<Draft>> {
    let Document { root, folder } = library.find(Kind::Preset, name)?;
    let mut drafts = Vec::new();
    for item in root.items(ROWS)? {
        match item.get("include") {
            Some(other) => drafts.extend(included(library, item, other, &[including, &[name]].concat())?),
            None => {
                let layer = Layer { folder: folder.as_ref(), builtin_plugins: &library.plugins };
                drafts.push(Draft::parse(item, layer)?);
            }
        }
    }
    Ok(drafts)
}

fn included(library: &Library, item: &Node, other: &Node, including: &[&str]) -> Result<Vec<Draft>> {
    item.entries(&["include", "without"], "`- { include: standard, without: [loop] }`")?;
    let name = other.text()?;
    if including.contains(&name) {
        let error = other.at.error(format_args!("the preset `{name}` includes itself"));
        return Err(error.fix("give this file another name, or remove the `include`"));
    }
    let mut drafts = rows_within(library, name, including).map_err(|error| error.or_at(&other.at))?;
    for unwanted in item.get("without").map_or(Ok(&[][..]), |list| list.items("`[ROW]`"))? {
        let id = unwanted.text()?;
        let index = drafts.iter().position(|draft| draft.id == id).ok_or_else(|| {
            Error::unknown("row", id, drafts.iter().map(|draft| &draft.id)).or_at(&unwanted.at)
        })?;
        drafts.remove(index);
    }
    Ok(drafts)
}
