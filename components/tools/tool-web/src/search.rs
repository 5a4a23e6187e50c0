//! The `web_search` tool.

use tenon_sdk::futures::future::join_all;
use tenon_sdk::types::{Output, SearchResult};
use tenon_sdk::{Error, Result, Scope, text, web_search};

use crate::CONFIG;

pub const NAME: &str = "web_search";
pub const DESCRIPTION: &str = "Searches the web, and returns titles, URLs and excerpts.";

const MAX_QUERIES: usize = 4;
const MAX_QUERY_CHARACTERS: usize = 400;
const RESULTS_PER_QUERY: u32 = 8;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    /// 1 to 4, run at once.
    queries: Vec<String>,
}

pub async fn run(scope: &Scope, Args { queries }: Args) -> Result<Output> {
    let is_query = |query: &String| (1..=MAX_QUERY_CHARACTERS).contains(&query.trim().chars().count());
    if !(1..=MAX_QUERIES).contains(&queries.len()) || !queries.iter().all(is_query) {
        let message =
            format!("give 1 to {MAX_QUERIES} queries, each of 1 to {MAX_QUERY_CHARACTERS} characters");
        return Err(Error::failed("INVALID_ARGS", message));
    }
    let found = join_all(queries.iter().map(|query| search(scope, query.trim()))).await;
    if let Some(Err(error)) = found.first().filter(|_| found.iter().all(Result::is_err)) {
        return Err(error.clone());
    }
    let mut seen = Vec::new();
    let sections = queries.iter().zip(found).map(|(query, found)| {
        let lines = match found {
            Err(error) => format!("The search failed: {error}"),
            Ok(results) if results.is_empty() => "Nothing was found.".to_owned(),
            Ok(results) => {
                results.into_iter().map(|result| describe(result, &mut seen)).collect::<Vec<_>>().join("\n")
            }
        };
        format!("Results for {query:?}:\n{lines}")
    });
    Ok(Output::text(sections.collect::<Vec<_>>().join("\n\n")))
}

async fn search(scope: &Scope, query: &str) -> Result<Vec<SearchResult>> {
    let limit_ms = CONFIG.get().search_timeout_ms;
    let search = async |scope: &Scope| web_search::search(scope, query.to_owned(), RESULTS_PER_QUERY).await;
    let found = crate::in_time(scope, limit_ms, search).await?;
    found.ok_or_else(|| Error::failed("TIMEOUT", format!("the search took more than {limit_ms} ms")))
}

/// A page that an earlier query found too is only named.
fn describe(SearchResult { url, title, snippet, published }: SearchResult, seen: &mut Vec<String>) -> String {
    let heading = format!("- [{}]({})", text::one_line(&title, 200), text::one_line(&url, 2000));
    if seen.contains(&url) {
        return heading;
    }
    seen.push(url);
    let details = [(" ", text::one_line(&published, 40)), ("\n  ", text::one_line(&snippet, 600))];
    details.iter().filter(|(_, text)| !text.is_empty()).fold(heading, |all, (gap, text)| all + gap + text)
}
