//! The user's files, and references to them.

use tenon_image::{MAX_SIDE, Picture};

use crate::Target;
use crate::input::{piece_sizes, text, text_pieces, texts};
use crate::sources::document::Document;
use crate::sources::folding::Folding;
use crate::sources::window::Window;
use crate::sources::{front_matter, mention, nearest, replace};

pub const EDIT: Target = Target {
    name: "edit",
    words: "\x1f¦b¦ab\n¦'¦‘¦’¦\"¦“¦ \n¦ \r\n¦è",
    check: |input| {
        let [old, new, before, after] = texts(input);
        if old.is_empty() || old == new {
            return;
        }
        // As it is, then as the model would not see it.
        for found in [old.clone(), old.replace('\n', "\r\n"), old.replace('\'', "’").replace('\n', " \n")] {
            let file = format!("{before}{found}{after}");
            nearest::explain(&file, &new);
            for all in [false, true] {
                let Ok(edited) = replace::replace(file.as_bytes(), &old, &new, all, usize::MAX) else {
                    continue;
                };
                let result = String::from_utf8(edited.text).expect("a character was cut");
                if !file.contains('\r') && !edited.loose && !format!("{old}{new}").contains('\r') {
                    assert_eq!(result, file.replace(&old, &new));
                }
                let bare = |text: &str| {
                    let folded = Folding::Typography.apply(text.as_bytes()).bytes;
                    folded.into_iter().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()
                };
                let change =
                    (bare(&new).len() as isize - bare(&old).len() as isize) * edited.matches.count as isize;
                assert_eq!(bare(&result).len() as isize, bare(&file).len() as isize + change, "{result:?}");
            }
        }
    },
};

pub const ENCODING: Target = Target {
    name: "encoding",
    words: "\0¦a\0¦\x1b$B¦\x1b(B",
    check: |input| {
        use encoding_rs::{BIG5, GBK, ISO_2022_JP, SHIFT_JIS, UTF_16LE, WINDOWS_1252};
        for declared in
            [BIG5, GBK, ISO_2022_JP, SHIFT_JIS, UTF_16LE, WINDOWS_1252].map(Some).into_iter().chain([None])
        {
            if let Some(document) = Document::decode(input, declared) {
                assert_eq!(document.with_text(&document.text).as_deref(), Some(input), "in {declared:?}");
            }
        }
        assert!(!tenon_sdk::text::decode(input).contains('\r'));
    },
};

pub const WINDOW: Target = Target {
    name: "window",
    words: "line\n¦\n\n",
    check: |input| {
        let file = text(input).replace('w', &"好".repeat(700));
        for first in [1, 3] {
            let read = |size| {
                let mut window = Window::new(first, 4, |line| line.to_string());
                text_pieces(&file, size).for_each(|piece| window.push(piece));
                window.finish(true)
            };
            assert!(piece_sizes(file.len()).iter().all(|size| read(*size) == read(file.len())));
        }
    },
};

pub const IMAGE: Target = Target {
    name: "image",
    words: "\0¦\0\0\0\x01¦IHDR¦VP8 ¦VP8L¦VP8X¦ftyp",
    check: |input| {
        let starts: [&[u8]; 5] = [b"", b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF89a", b"RIFF\0\0\0\0WEBP"];
        for picture in
            starts.iter().filter_map(|start| Picture::of("a".into(), &[start, input].concat()).ok())
        {
            assert!([picture.width, picture.height].iter().all(|side| (1..=MAX_SIDE).contains(side)));
        }
    },
};

pub const FRONT_MATTER: Target = Target {
    name: "front-matter",
    words: "---\n¦name: ¦description: ¦：¦|¦>-¦\"¦'¦''¦\\¦ #¦#¦  ¦- ¦true¦\u{3000}",
    check: |input| {
        let read = |text: &str| {
            let document = front_matter::Document::parse(text)?;
            Some((document.text("description"), document.word("name"), document.switch("name")))
        };
        let file = format!("---\n{}\n---\nBody", text(input).replace('\r', ""));
        assert_eq!(read(&file.replace('\n', "\r\n")), read(&file), "with other line ends");

        let value = text(input);
        let quoted = read(&format!("---\ndescription: {}\nname: a\n---\n", serde_json::Value::from(&*value)));
        assert_eq!(quoted.and_then(|fields| fields.0).unwrap_or_default(), value);
    },
};

pub const MENTIONS: Target = Target {
    name: "mentions",
    words: "@¦ @¦ @a.rs¦\"¦'¦\\¦`¦```\n¦(¦)¦.¦，¦:1-2",
    check: |input| {
        let text = text(input);
        let found = mention::all(&text, 5);
        assert!(found.len() <= 5 && found.iter().all(|it| it.0.len() <= 1024 && it.0.starts_with(it.bare())));
        let fenced = format!("```\n{}\n```", text.replace(['`', '~'], ""));
        assert!(mention::all(&fenced, 5).is_empty(), "code was searched");
    },
};
