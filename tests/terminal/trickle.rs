//! A model whose reply arrives piece by piece, as the test allows.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Script};

/// Each `send` lets one more piece through, and dropping the sender all the rest.
pub fn trickle(pieces: &[String]) -> (Rig, Sender<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let rig = Rig::new().env("DEEPSEEK_BASE_URL", format!("http://{}", listener.local_addr().unwrap()));
    let delta = |text| json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": text } });
    let mut events = vec![
        json!({ "type": "message_start", "message": { "role": "assistant", "usage": { "input_tokens": 1 } } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "" } }),
    ];
    events.extend(pieces.iter().map(delta));
    events.extend([
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } }),
        json!({ "type": "message_stop" }),
    ]);
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    rig.script(Script::new().then(Reply::raw(200, &events.iter().map(frame).collect::<String>())));
    let ((allow, allowed), respond) = (mpsc::channel(), rig.model.responder());
    std::thread::spawn(move || respond(Valve { stream: listener.accept()?.0, allowed }));
    (rig, allow)
}

struct Valve {
    stream: TcpStream,
    allowed: Receiver<()>,
}

impl Read for Valve {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

impl Write for Valve {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for event in str::from_utf8(bytes).unwrap().split_inclusive("\n\n") {
            if event.contains("text_delta") {
                self.allowed.recv().ok();
            }
            self.stream.write_all(event.as_bytes())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
