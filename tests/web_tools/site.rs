//! A web server on the loopback that records what it is asked.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Site {
    pub port: u16,
    /// The head and the body of each request.
    requests: Arc<Mutex<Vec<(String, String)>>>,
}

pub struct Page {
    status: u16,
    header: String,
    body: Vec<u8>,
    ending: Ending,
}

enum Ending {
    Close,
    Repeat,
    Stall,
}

impl Page {
    pub fn of(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        let header = format!("Content-Type: {content_type}");
        Self { status: 200, header, body: body.as_ref().into(), ending: Ending::Close }
    }

    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::of("text/html", body)
    }

    pub fn moved(location: &str) -> Self {
        Self { header: format!("Location: {location}"), ..Self::html("").status(302) }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn endless(self) -> Self {
        Self { ending: Ending::Repeat, ..self }
    }

    pub fn stalling(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }
}

impl Site {
    pub fn serving(pages: impl IntoIterator<Item = (impl Into<String>, Page)>) -> Self {
        let pages: BTreeMap<String, _> = pages.into_iter().map(|(path, page)| (path.into(), page)).collect();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (pages, requests) = (Arc::new(pages), site.requests.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (pages, requests) = (pages.clone(), requests.clone());
                thread::spawn(move || answer(&stream, &pages, &requests));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn requests(&self) -> Vec<(String, String)> {
        self.requests.lock().unwrap().clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().iter().map(|(head, _)| head.split(' ').nth(1).unwrap().to_owned()).collect()
    }
}

fn answer(
    mut stream: &TcpStream,
    pages: &BTreeMap<String, Page>,
    requests: &Mutex<Vec<(String, String)>>,
) -> io::Result<()> {
    let (mut reader, mut head, mut body) = (BufReader::new(stream), String::new(), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body)?;
    let path = head.split([' ', '?']).nth(1).unwrap_or_default().to_owned();
    requests.lock().unwrap().push((head, body));

    let Page { status, header, body, ending } = &pages[&path];
    write!(stream, "HTTP/1.1 {status} Status\r\n{header}\r\nConnection: close\r\n\r\n")?;
    stream.write_all(body)?;
    match ending {
        Ending::Close => Ok(()),
        Ending::Stall => reader.read(&mut [0]).map(drop),
        Ending::Repeat => loop {
            stream.write_all(body)?;
        },
    }
}
