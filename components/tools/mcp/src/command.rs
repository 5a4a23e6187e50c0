//! `/mcp`.

use tenon_sdk::text::one_line;
use tenon_sdk::{Result, Scope, urls};

use crate::entry::{Setup, Transport};
use crate::server::{Server, Status};
use crate::{adding, sessions};

pub const SUMMARY: &str = "Show the MCP servers, or add, restart or stop one";
const USAGE: &str = "/mcp NAME shows a server's tools. Also: /mcp restart NAME, /mcp stop NAME, \
                     /mcp add NAME COMMAND… and /mcp add NAME URL";

pub async fn run(scope: &Scope, arguments: &str) -> Result<String> {
    let (verb, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    match (verb, rest.trim()) {
        ("", _) => overview(scope).await,
        ("add" | "restart" | "stop", "") | ("help", _) => Ok(USAGE.to_owned()),
        ("add", words) => adding::run(scope, words).await,
        ("restart" | "stop", name) => {
            let server = sessions::named(scope, name).await?;
            server.stop().await;
            if verb == "restart" {
                server.start();
                server.settle(scope, u32::MAX.into()).await?;
            }
            Ok(line(&server))
        }
        _ => {
            let server = sessions::named(scope, arguments).await?;
            let client = server.ready(scope).await?;
            let tools = client.tools();
            let tools = tools
                .iter()
                .map(|it| format!("\n  {}  {}", it.schema.name, one_line(&it.schema.description, 70)));
            let skipped: String =
                client.skipped.borrow().iter().map(|why| format!("\n  Left out: {why}")).collect();
            Ok(format!(
                "{}\n  From {}{}{skipped}",
                line(&server),
                server.entry.source,
                tools.collect::<String>()
            ))
        }
    }
}

async fn overview(scope: &Scope) -> Result<String> {
    let configured = sessions::configured();
    let servers = sessions::settled(scope).await?;
    let mut lines: Vec<_> = servers.iter().map(|server| line(server)).collect();
    lines.extend(configured.problems);
    lines.extend(
        configured.untrusted.iter().map(|path| format!("{path} is ignored until you run `tenon trust`.")),
    );
    if lines.is_empty() {
        lines.push("No MCP server is configured, in .mcp.json or in $TENON_HOME/mcp.json.".to_owned());
    }
    Ok(format!("{}\n{USAGE}", lines.join("\n")))
}

/// Arguments and the rest of a URL are left out, as they may hold a key.
fn line(server: &Server) -> String {
    let address = match &server.entry.setup {
        Ok(Setup { transport: Transport::Stdio { program, .. }, .. }) => program.clone(),
        Ok(Setup { transport: Transport::Http { url, .. }, .. }) => {
            urls::parse(url, None).map_or("invalid".to_owned(), |url| url.origin)
        }
        Err(_) => "invalid".to_owned(),
    };
    let status = match server.status() {
        Status::Off => "off".to_owned(),
        Status::Starting => "starting".to_owned(),
        Status::Failed(error) => format!("failed\n  {}", error.to_string().replace('\n', "\n  ")),
        Status::Ready(client) => match (client.wire.peer().loss(), client.tools().len()) {
            (Some(why), _) => format!("starts again at its next call, as it {why}"),
            (None, count) => {
                let plural = if count == 1 { "" } else { "s" };
                let resources = if client.offers("resources") { " and resources" } else { "" };
                format!("{count} tool{plural}{resources}, protocol {}", client.agreement.version)
            }
        },
    };
    format!("{} ({address}): {status}", server.entry.name)
}
