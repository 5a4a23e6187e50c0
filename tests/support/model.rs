//! A Messages server on loopback that follows a script and records what it is sent.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::script::{Ending, Step};
use super::{Reply, Request, Script, wait_until};

pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    requests: Vec<Request>,
    /// What a real provider would have refused.
    faults: Vec<String>,
    closed: bool,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = model.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().closed) {
                let state = state.clone();
                // A client may hang up at any point, and its test says whether it should have.
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(&stream, &state)).ok());
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Answers as this model on a connection that was accepted elsewhere, such as over TLS.
    pub fn responder<S: Read + Write>(&self) -> impl Fn(S) -> io::Result<()> + use<S> {
        let state = self.state.clone();
        move |stream| serve(stream, &state)
    }

    /// Replaces what is left of the script. A request past its end gets a 400.
    pub fn follow(&self, script: Script) {
        self.state.lock().unwrap().script = script.0.into();
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn request_count(&self) -> usize {
        self.state.lock().unwrap().requests.len()
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        wait_until(&format!("the model has had {count} requests"), || self.request_count() >= count);
    }

    #[track_caller]
    pub fn assert_requests_were_valid(&self) {
        let faults = self.state.lock().unwrap().faults.clone();
        assert!(faults.is_empty(), "the model was sent invalid requests: {faults:#?}");
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.state.lock().unwrap().closed = true;
        // Wakes the thread that is waiting to accept.
        TcpStream::connect(self.address).ok();
    }
}

fn serve(stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let request = read_request(&mut reader)?;
        let (number, step) = state.lock().unwrap().record(&request);
        let reply = step.map_or_else(|| Reply::error(400, "the script has ended"), |step| step(&request));
        reader.get_mut().write_all(response(&reply, number).as_bytes())?;
        match reply.ending {
            Ending::Whole => {}
            Ending::Cut => return Ok(()),
            Ending::Hang => return io::copy(&mut reader, &mut io::sink()).map(drop),
        }
    }
}

impl State {
    fn record(&mut self, request: &Request) -> (usize, Option<Step>) {
        self.requests.push(request.clone());
        if !request.body.is_object() {
            self.faults.push(format!("the body is not a JSON object: {}", request.text));
        }
        self.faults.extend(request.check_pairing().err());
        (self.requests.len(), self.script.pop_front())
    }
}

fn response(reply: &Reply, number: usize) -> String {
    let kind = if reply.status == 200 { "text/event-stream" } else { "application/json" };
    let headers: String = reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let body = reply.body(number);
    // Promising one byte more than is sent leaves the response unfinished.
    let length = body.len() + usize::from(reply.ending != Ending::Whole);
    let status = reply.status;
    format!(
        "HTTP/1.1 {status} Scripted\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Request> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head += &read_line(reader)?;
    }
    let mut slots = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(head.as_bytes()).map_err(io::Error::other)?;
    let headers: BTreeMap<_, _> = (parsed.headers.iter())
        .map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned()))
        .collect();

    let mut body = Vec::new();
    if let Some(length) = headers.get("content-length") {
        reader.take(length.parse().map_err(io::Error::other)?).read_to_end(&mut body)?;
    } else if headers.contains_key("transfer-encoding") {
        while read_chunk(reader, &mut body)? > 0 {}
    }
    let text = String::from_utf8_lossy(&body).into_owned();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Request { path: parsed.path.unwrap_or_default().to_owned(), headers, text, body })
}

fn read_chunk(reader: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<u64> {
    let size = u64::from_str_radix(read_line(reader)?.trim(), 16).map_err(io::Error::other)?;
    reader.take(size).read_to_end(body)?;
    read_line(reader)?;
    Ok(size)
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    match reader.read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}
