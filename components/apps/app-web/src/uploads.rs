//! Files from the browser. They wait here until a message takes them to its agent's temp folder.

use std::collections::VecDeque;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tenon_image::Picture;
use tenon_sdk::types::Block;
use tenon_sdk::{Blob, Result, Scope, State, fs_writer};

use crate::http::Request;
use crate::{unguessable, usage};

const MAX_BYTES: u64 = 16 << 20;
/// The oldest that were never sent make room.
const MAX_WAITING_BYTES: u64 = 128 << 20;
const MAX_WAITING: usize = 256;
const MAX_NAME_BYTES: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    id: String,
    name: String,
}

static WAITING: State<VecDeque<(Upload, Rc<Blob>)>> = State::new(VecDeque::new());

pub async fn receive(request: &Request) -> Result<Upload> {
    let name =
        request.query("name").unwrap_or_default().replace(|it: char| it == '/' || it.is_control(), "_");
    if matches!(name.as_str(), "" | "." | "..") || name.len() > MAX_NAME_BYTES {
        return Err(usage(format!("a file needs a name of 1 to {MAX_NAME_BYTES} bytes")));
    }
    let content = Blob::from_bytes(&request.exchange.body(MAX_BYTES).await?)?;
    let upload = Upload { id: unguessable(), name };
    WAITING.with(|waiting| {
        waiting.push_back((upload.clone(), Rc::new(content)));
        while waiting.len() > MAX_WAITING
            || waiting.iter().map(|(_, it)| it.size()).sum::<u64>() > MAX_WAITING_BYTES
        {
            waiting.pop_front();
        }
    });
    Ok(upload)
}

/// An image that models take goes into the message. Any other file is named there, for tools to read.
pub async fn attach(scope: &Scope, uploads: &[Upload]) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for upload in uploads {
        let content = WAITING
            .with(|waiting| waiting.iter().find(|(known, _)| known == upload).map(|(_, it)| it.clone()));
        let content = content.ok_or_else(|| {
            usage(format!("{} is no longer here; remove it and attach it again", upload.name))
        })?;
        let path = format!("{}/uploads/{}/{}", scope.ceiling().temp, &upload.id[..8], upload.name);
        fs_writer::write(scope, path.clone(), &content).await?;
        match Picture::read(scope, &path).await {
            Ok(picture) => blocks.push(Block::Image(picture.image)),
            Err(_) => blocks.push(Block::Text(format!("Attached file: {path}\n"))),
        }
    }
    Ok(blocks)
}

pub fn discard(uploads: &[Upload]) {
    WAITING.with(|waiting| waiting.retain(|(upload, _)| !uploads.contains(upload)));
}
