//! Streams of bytes from other programs.

use std::ops::ControlFlow;

use serde_json::json;
use tenon_jsonrpc::{Frames, Framing};
use tenon_sse::Events;

use crate::Target;
use crate::input::{however_cut, text};
use crate::sources::capture::Tail;

pub const SSE: Target = Target {
    name: "sse",
    words: "data:¦data: x\n¦\n\n¦id:¦retry:¦retry: 5\n¦error:¦event: e\n¦:¦data",
    check: |input| {
        let read = |pieces: std::slice::Chunks<u8>| {
            let (mut events, mut data) = (Events::default(), Vec::new());
            let mut keep = |bytes: &[u8]| {
                data.push(bytes.to_vec());
                ControlFlow::<()>::Continue(())
            };
            pieces.for_each(|piece| _ = events.feed(piece, &mut keep));
            assert!(events.pending_bytes() <= input.len() + 16);
            _ = events.end(keep);
            (data, events.last_id, events.retry_ms)
        };
        however_cut(input, read);
        let lines: Vec<_> = input.split(|&byte| byte == b'\n').collect();
        let [plain, others @ ..] = ["\n", "\r\n", "\r"].map(|end| lines.join(end.as_bytes()));
        for other in others.iter().filter(|_| !input.contains(&b'\r')) {
            assert_eq!(however_cut(other, read), however_cut(&plain, read), "with other line ends");
        }
    },
};

pub const FRAMING: Target = Target {
    name: "framing",
    words: "Content-Length: ¦content-length:2\r\n¦\r\n\r\n¦Content-Type: x\r\n¦0¦1¦99999999999¦{}¦-",
    check: |input| {
        for framing in [Framing::Lines, Framing::Headers] {
            let read = |mut pieces: std::slice::Chunks<u8>| {
                let (mut frames, mut messages) = (Frames::new(framing), Vec::new());
                let fed = pieces.try_for_each(|piece| frames.feed(piece, |it| messages.push(it.to_vec())));
                (messages, fed)
            };
            _ = however_cut(input, read);
            let message = json!({ "text": text(input) });
            let (messages, _) = however_cut(&framing.encode(&message).repeat(2), read);
            let decoded = messages.iter().map(|it| serde_json::from_slice(it).ok());
            assert!(decoded.eq([Some(message.clone()), Some(message)]));
        }
    },
};

pub const OUTPUT: Target = Target {
    name: "output",
    words: "\u{7ff}¦\u{10ffff}",
    check: |input| {
        let taken = however_cut(input, |pieces| {
            let (mut tail, mut taken) = (Tail::new(input.len()), String::new());
            for piece in pieces {
                tail.push(piece);
                taken += &tail.take(false).text;
            }
            taken + &tail.take(true).text
        });
        assert_eq!(taken, text(input));

        let (mut tail, whole) = (Tail::new(8), text(input));
        tail.push(whole.as_bytes());
        let end = tail.take(true);
        assert_eq!(end.text, whole[end.omitted_bytes as usize..]);
    },
};
