//! The command line.

use std::net::{IpAddr, Ipv4Addr};

use lexopt::prelude::*;
use tenon_app::flags;
use tenon_sdk::types::AgentOptions;

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const DEFAULT_PORT: u16 = 3080;

pub struct Arguments {
    pub host: IpAddr,
    pub port: u16,
    pub trusted_hosts: Vec<String>,
    pub opens: bool,
    pub options: AgentOptions,
}

impl Arguments {
    /// `None` asks for help.
    pub fn parse(words: Vec<String>) -> Result<Option<Self>, lexopt::Error> {
        let options = flags::defaults();
        let mut parsed =
            Self { host: LOOPBACK, port: DEFAULT_PORT, trusted_hosts: Vec::new(), opens: true, options };
        let mut parser = lexopt::Parser::from_args(words);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('h') | Long("help") => return Ok(None),
                Long("host") => parsed.host = address(&parser.value()?.string()?)?,
                Long("port") => parsed.port = port(&parser.value()?.string()?)?,
                Long("trusted-host") => parsed.trusted_hosts.push(parser.value()?.string()?),
                Long("no-open") => parsed.opens = false,
                Long(name) => flags::apply(name.into(), &mut parser, &mut parsed.options)?,
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(Some(parsed))
    }
}

fn address(text: &str) -> Result<IpAddr, String> {
    if text.eq_ignore_ascii_case("localhost") {
        return Ok(LOOPBACK);
    }
    let parsed = text.trim_matches(['[', ']']).parse();
    parsed.map_err(|_| format!("--host takes an IP address, such as 127.0.0.1, not `{text}`"))
}

fn port(text: &str) -> Result<u16, String> {
    text.parse().map_err(|_| format!("--port takes a number from 0 to 65535, not `{text}`"))
}
