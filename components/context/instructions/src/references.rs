//! Attaches the files and folders that a person's message names with `@`.

use tenon_image::Picture;
use tenon_sdk::types::{Block, FileKind, Message, Role};
use tenon_sdk::{Error, Result, Scope, fs, fs_survey, notice, text};

use crate::mention::{self, Mention, Target};

const SOURCE_KIND: &str = "file-reference";
/// How many `@` words are looked up, and how many of them attached.
const MAX_MENTIONS: usize = 100;
const MAX_ATTACHED: usize = 20;
/// More than a few are pasted code, such as `@pytest.fixture`, and not slips.
const MAX_TOLD_MISSING: usize = 3;
const MAX_FILE_BYTES: usize = 64 << 10;
const MAX_TOTAL_BYTES: usize = 256 << 10;
/// How far into a file the lines that are asked for may be.
const MAX_SCANNED_BYTES: u64 = 8 << 20;
const MAX_ENTRIES: usize = 200;
const IMAGE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

pub async fn of(scope: &Scope, message: &Message) -> Result<Option<Message>> {
    let texts = message.content.iter().filter_map(Block::as_text).filter(|text| text.contains('@'));
    let texts: Vec<_> = texts.collect();
    if texts.is_empty() || message.source_kind() != "user" {
        return Ok(None);
    }
    let mut attachments = Attachments {
        scope,
        blocks: Vec::new(),
        named: Vec::new(),
        missing: 0,
        text_room: MAX_TOTAL_BYTES,
        image_room: tenon_image::MAX_BYTES,
    };
    for mention in mention::all(&texts.join("\n"), MAX_MENTIONS) {
        match attachments.add(&mention).await {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => notice::warn(scope, format!("@{} was not attached: {error}", mention.bare())).await,
            Ok(()) => {}
        }
    }
    let Attachments { blocks, .. } = attachments;
    Ok((!blocks.is_empty()).then(|| Message::new(Role::User, SOURCE_KIND, blocks)))
}

struct Attachments<'a> {
    scope: &'a Scope,
    blocks: Vec<Block>,
    named: Vec<String>,
    missing: usize,
    text_room: usize,
    image_room: u64,
}

impl Attachments<'_> {
    async fn add(&mut self, mention: &Mention) -> Result<()> {
        let Some(target) = mention.resolve(self.scope, "").await? else {
            self.missing += usize::from(mention.looks_like_file());
            let is_told = mention.looks_like_file() && self.missing <= MAX_TOLD_MISSING;
            return if is_told { refuse("there is no such file") } else { Ok(()) };
        };
        let path = &target.file.path;
        let lines =
            target.lines.as_ref().map(|lines| format!(", lines {} to {}", lines.start(), lines.end()));
        let name = format!("{path}{}", lines.unwrap_or_default());
        if self.named.contains(&name) {
            return Ok(());
        }
        if self.named.len() == MAX_ATTACHED || self.text_room == 0 {
            return refuse(format!(
                "a message takes {MAX_ATTACHED} files, and {} KiB of text",
                MAX_TOTAL_BYTES >> 10
            ));
        }
        let is_image = IMAGE_ENDINGS.iter().any(|ending| path.to_lowercase().ends_with(ending));
        match target.file.kind {
            FileKind::Directory => self.add_text(&name, &listing(self.scope, path).await?, false).await,
            _ if is_image => self.add_image(path).await?,
            _ => {
                let (content, goes_on) = numbered_lines(self.scope, &target).await?;
                self.add_text(&name, &content, goes_on).await;
            }
        }
        self.named.push(name);
        Ok(())
    }

    async fn add_text(&mut self, name: &str, content: &str, goes_on: bool) {
        let room = self.text_room.min(MAX_FILE_BYTES);
        let (shown, is_cut) =
            (&content[..content.floor_char_boundary(room)], goes_on || content.len() > room);
        self.text_room -= content.len().min(room);
        let ending = if is_cut { "\n[It was cut here. Read the rest if you need it.]" } else { "" };
        self.blocks.push(Block::Text(text::reminder(&format!("The user named {name}:\n{shown}{ending}"))));
        if is_cut {
            notice::warn(
                self.scope,
                format!("only the start of {name} was attached; the agent can read the rest"),
            )
            .await;
        }
    }

    async fn add_image(&mut self, path: &str) -> Result<()> {
        let picture = Picture::read(self.scope, path).await?;
        let Some(room) = self.image_room.checked_sub(picture.bytes) else {
            return refuse(format!(
                "the images of one message may have {} bytes in all",
                tenon_image::MAX_BYTES
            ));
        };
        self.image_room = room;
        self.blocks.extend(picture.into_blocks());
        Ok(())
    }
}

/// Numbered as `read` does, and whether there is more than was looked at.
async fn numbered_lines(scope: &Scope, Target { file, lines }: &Target) -> Result<(String, bool)> {
    let length = if lines.is_some() { MAX_SCANNED_BYTES } else { 2 * MAX_FILE_BYTES as u64 };
    let content = text::decode(&fs::read(scope, file.path.clone(), 0, length).await?.to_vec());
    if content.contains('\0') {
        return refuse("it is neither text nor an image");
    }
    let wanted = lines.clone().unwrap_or(1..=usize::MAX);
    let numbered = content.lines().zip(1..=*wanted.end()).skip(wanted.start() - 1).take(MAX_FILE_BYTES);
    let numbered: Vec<_> = numbered.map(|(line, number)| format!("{number}: {line}")).collect();
    match (numbered.is_empty(), lines) {
        (true, Some(_)) if file.size > length => {
            refuse(format!("lines are looked for in the first {} MiB", length >> 20))
        }
        (true, Some(_)) => refuse(format!("it has only {} lines", content.lines().count())),
        (true, None) => Ok(("(It is empty.)".into(), false)),
        _ => Ok((numbered.join("\n"), file.size > length && content.lines().count() <= *wanted.end())),
    }
}

async fn listing(scope: &Scope, folder: &str) -> Result<String> {
    let entries = fs_survey::entries(scope, folder.to_owned(), Vec::new()).await?;
    let names = entries.iter().take(MAX_ENTRIES).map(|entry| match entry.kind {
        FileKind::Directory => format!("{}/\n", entry.name),
        _ => format!("{}\n", entry.name),
    });
    Ok(format!("{}(A folder of {} entries.)", names.collect::<String>(), entries.len()))
}

fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(Error::failed("NOT_ATTACHED", why.into()))
}
