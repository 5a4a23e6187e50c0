//! Who is answered: requests for this server by its own name, from its own pages, with its token.

use std::cell::RefCell;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use subtle::ConstantTimeEq;
use tenon_sdk::{Error, Result};

use crate::http::Request;
use crate::unguessable;

const TICKET_LIFE: Duration = Duration::from_secs(120);

pub struct Gate {
    is_loopback: bool,
    trusted_hosts: Vec<String>,
    token: String,
    ticket: RefCell<Option<(String, Instant)>>,
}

/// Without its port, which a tunnel may change.
fn name_in(host: &str) -> &str {
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(name, _)| name)
}

fn presents(request: &Request, secret: &str) -> bool {
    let expected = format!("Bearer {secret}");
    matches!(request.headers("authorization")[..], [given] if given.as_bytes().ct_eq(expected.as_bytes()).into())
}

impl Gate {
    pub fn new(address: IpAddr, trusted_hosts: Vec<String>) -> Self {
        Self {
            is_loopback: address.is_loopback(),
            trusted_hosts,
            token: unguessable(),
            ticket: RefCell::default(),
        }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Stands for the token once. It goes on a browser's command line, which any process can read.
    pub fn issue_ticket(&self) -> String {
        self.ticket.borrow_mut().insert((unguessable(), Instant::now())).0.clone()
    }

    /// Another site can point a name of its own at this address, but it cannot be this address.
    pub fn check_source(&self, request: &Request) -> Result<()> {
        let refuse = |why: &str| Err(Error::failed("FORBIDDEN", why));
        let [host] = request.headers("host")[..] else { return refuse("a request has one Host header") };
        let name = name_in(host);
        let is_trusted = self.trusted_hosts.iter().any(|trusted| name_in(trusted).eq_ignore_ascii_case(name));
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_own = address.is_ok_and(|it| it.is_loopback() || !self.is_loopback)
            || name.eq_ignore_ascii_case("localhost");
        if !is_own && !is_trusted {
            return refuse("this server does not answer to that host name; --trusted-host adds one");
        }
        let is_same = |origin: &&str| match origin.split_once("://") {
            Some((scheme, rest)) => {
                rest.eq_ignore_ascii_case(host) && (scheme == "http" || (scheme == "https" && is_trusted))
            }
            None => false,
        };
        match request.headers("origin").iter().all(is_same) {
            true => Ok(()),
            false => refuse("only this server's own pages may call it"),
        }
    }

    pub fn check_token(&self, request: &Request) -> Result<()> {
        match presents(request, &self.token) {
            true => Ok(()),
            false => Err(Error::failed(
                "UNAUTHORIZED",
                "open the address that `tenon web` printed, with its token",
            )),
        }
    }

    /// The token, for the token or the ticket.
    pub fn sign_in(&self, request: &Request) -> Result<&str> {
        let is_good = |(ticket, issued): &mut (String, Instant)| {
            presents(request, ticket) && issued.elapsed() < TICKET_LIFE
        };
        if self.ticket.borrow_mut().take_if(is_good).is_none() {
            self.check_token(request)?;
        }
        Ok(&self.token)
    }
}
