//! The `lsp` tool.

use std::collections::BTreeSet;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tenon_common::schemas::define;
use tenon_sdk::types::{Definition, Output};
use tenon_sdk::{Error, Result, Scope, Tool, fs};

use crate::client::Client;
use crate::servers::{self, Server};
use crate::{config, diagnostics, documents, places, render};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Operation {
    GoToDefinition,
    GoToTypeDefinition,
    GoToImplementation,
    FindReferences,
    Hover,
    DocumentSymbol,
    WorkspaceSymbol,
    Diagnostics,
}

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    operation: Operation,
    /// For `workspaceSymbol`, any file of the language.
    file_path: String,
    /// From 1. The last three operations take no position.
    line: Option<usize>,
    /// The name to look at on that line, or to search for with `workspaceSymbol`.
    symbol: Option<String>,
    /// A column from 1, in place of `symbol`.
    character: Option<usize>,
}

pub struct Navigate;

impl Tool for Navigate {
    const NAME: &str = "lsp";
    const DESCRIPTION: &str = "Asks a language server, which resolves names as the compiler does, where grep only \
        matches text. `hover` gives a type and its documentation, and `documentSymbol` a file's outline.";
    const CONCURRENT: bool = true;
    type Args = Args;

    fn definition() -> Definition {
        let extensions: BTreeSet<_> = config(|config| {
            config.entries.iter().flat_map(|it| it.extension_to_language.keys().cloned()).collect()
        });
        let description =
            format!("{} For these files: {}", Self::DESCRIPTION, Vec::from_iter(extensions).join(" "));
        define::<Args>(Self::NAME, &description, Self::CONCURRENT)
    }

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        let path = fs::stat(scope, args.file_path.clone()).await?.path;
        let servers = servers::serving(scope, &path).await?;
        if servers.is_empty() {
            return Err(Error::failed("LSP_NO_SERVER", format!("no language server takes {path}; use grep")));
        }
        let (method, capability) = match args.operation {
            Operation::GoToDefinition => ("textDocument/definition", "definitionProvider"),
            Operation::GoToTypeDefinition => ("textDocument/typeDefinition", "typeDefinitionProvider"),
            Operation::GoToImplementation => ("textDocument/implementation", "implementationProvider"),
            Operation::FindReferences => ("textDocument/references", "referencesProvider"),
            Operation::Hover => ("textDocument/hover", "hoverProvider"),
            Operation::DocumentSymbol => ("textDocument/documentSymbol", "documentSymbolProvider"),
            Operation::WorkspaceSymbol => ("workspace/symbol", "workspaceSymbolProvider"),
            Operation::Diagnostics => {
                return diagnostics::of_file(scope, &servers, &path).await.map(Output::text);
            }
        };
        let client = first_with(scope, &servers, capability).await?;
        let text = documents::synchronize(scope, &client, &path).await?;
        let result = client.request(scope, method, params(&args, &path, &text)?).await?;
        let mut shown = match args.operation {
            Operation::Hover => render::hover(&result["contents"]),
            Operation::DocumentSymbol => render::symbols(&result, None),
            Operation::WorkspaceSymbol => render::symbols(&result, Some(&scope.ceiling().workspace)),
            _ => render::locations(scope, result).await,
        };
        if shown.trim().is_empty() {
            shown = "Nothing found.".to_owned();
        }
        if !client.heard.borrow().busy_with.is_empty() {
            shown += "\nThe server is still analysing the project, so there may be more later.";
        }
        Ok(Output::text(shown))
    }
}

async fn first_with(scope: &Scope, servers: &[Rc<Server>], capability: &str) -> Result<Rc<Client>> {
    let mut excuse =
        Error::failed("LSP_UNSUPPORTED", "no server for this file has that operation; try another");
    for server in servers {
        match server.client(scope).await {
            Ok(client) if client.offers(capability) => return Ok(client),
            Ok(_) => {}
            Err(error) => excuse = error,
        }
    }
    Err(excuse)
}

fn params(args: &Args, path: &str, text: &str) -> Result<Value> {
    let mut params = json!({ "textDocument": documents::identifier(path) });
    match args.operation {
        Operation::WorkspaceSymbol => params = json!({ "query": args.symbol.as_deref().unwrap_or_default() }),
        Operation::DocumentSymbol => {}
        _ => params["position"] = position(args, text).map_err(|why| Error::failed("INVALID_ARGS", why))?,
    }
    if args.operation == Operation::FindReferences {
        params["context"] = json!({ "includeDeclaration": true });
    }
    Ok(params)
}

fn position(args: &Args, text: &str) -> Result<Value, String> {
    let index = args.line.and_then(|line| line.checked_sub(1)).ok_or("give a `line`, counting from 1")?;
    let line =
        text.lines().nth(index).ok_or_else(|| format!("the file has {} lines", text.lines().count()))?;
    let byte = match (args.symbol.as_deref().filter(|symbol| !symbol.is_empty()), args.character) {
        (Some(symbol), _) => places::find_symbol(line, symbol),
        (None, Some(column)) => line.char_indices().nth(column.saturating_sub(1)).map(|(at, _)| at),
        (None, None) => return Err("give the `symbol` on that line".to_owned()),
    };
    let byte = byte.ok_or_else(|| format!("that is not on line {}, which is: {line:.200}", index + 1))?;
    Ok(json!({ "line": index, "character": line[..byte].encode_utf16().count() }))
}
