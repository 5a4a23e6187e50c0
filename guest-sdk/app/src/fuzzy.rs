//! Orders names and paths by how well they fit what was typed.

/// The indices of those that hold the query's characters in order, the best first. Ties keep their order.
pub fn rank<'a>(query: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let query = query.to_lowercase();
    let scored = candidates.enumerate().filter_map(|(index, text)| Some((distance(&query, text)?, index)));
    let mut scored: Vec<_> = scored.collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, index)| index).collect()
}

fn distance(query: &str, text: &str) -> Option<u8> {
    let mut rest = text.chars().flat_map(char::to_lowercase);
    query.chars().all(|wanted| rest.any(|character| character == wanted)).then_some(())?;
    let text = text.to_lowercase();
    let name = text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let fits = [
        text == query,
        name.starts_with(query),
        text.starts_with(query),
        name.contains(query),
        text.contains(query),
    ];
    Some(fits.iter().take_while(|fits| !**fits).count() as u8)
}
