//! Which sessions came from which. An imported session names its parent by the id that it once had.

use std::collections::BTreeSet;

use tenon_sdk::Result;

use crate::View;
use crate::index::{Index, text};

const MAX_MEMBERS: usize = 1_000;

const PARENT: &str = "(SELECT parent FROM sessions WHERE id = ?4) IN (id, imported_from)";
const CHILDREN: &str = "parent IN (?4, (SELECT imported_from FROM sessions WHERE id = ?4))";

pub async fn of(index: &Index, view: &View, id: &str) -> Result<Vec<(u32, String)>> {
    let related = async |relation: &str, id: &str| -> Result<Vec<(String, String)>> {
        let (condition, mut parameters) = view.condition();
        parameters.push(text(id));
        let sql = format!(
            "SELECT id, summary FROM sessions WHERE {condition} AND {relation} ORDER BY summary ->> 'createdAt' DESC"
        );
        Ok(index
            .query(&sql, parameters)
            .await?
            .into_iter()
            .map(|mut row| (row.text(0), row.text(1)))
            .collect())
    };

    // Logs that were edited or imported may name each other in a ring.
    let (mut first, mut seen) = (id.to_owned(), BTreeSet::from([id.to_owned()]));
    while let Some((parent, _)) = related(PARENT, &first).await?.pop()
        && seen.insert(parent.clone())
    {
        first = parent;
    }

    let mut waiting: Vec<_> =
        related("id = ?4", &first).await?.into_iter().map(|member| (0, member)).collect();
    let (mut family, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some((depth, (id, summary))) = waiting.pop()
        && family.len() < MAX_MEMBERS
    {
        if seen.insert(id.clone()) {
            waiting.extend(related(CHILDREN, &id).await?.into_iter().map(|child| (depth + 1, child)));
            family.push((depth, summary));
        }
    }
    Ok(family)
}
