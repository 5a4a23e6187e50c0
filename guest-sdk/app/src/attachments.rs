//! The images that go with a person's message. The app needs `scopes` and the import `fs`.

use tenon_image::{MAX_BYTES, Picture};
use tenon_sdk::types::{Block, Message, Role};
use tenon_sdk::{Error, Result, scopes};

#[derive(Default)]
pub struct Attachments(Vec<Picture>);

impl Attachments {
    pub async fn of(paths: &[String]) -> Result<Self> {
        let mut attachments = Self::default();
        for path in paths {
            attachments.add(path).await?;
        }
        Ok(attachments)
    }

    /// A message has to fit in one append to the log, so together they may be as large as one.
    pub async fn add(&mut self, path: &str) -> Result<()> {
        let picture = Picture::read(&scopes::own(), path).await?;
        if self.0.iter().chain([&picture]).map(|picture| picture.bytes).sum::<u64>() > MAX_BYTES {
            let message = format!(
                "the images of one message may have {MAX_BYTES} bytes in all; \
                 name {path} in the task instead, for the agent to read"
            );
            return Err(Error::failed("IMAGE_TOO_LARGE", message));
        }
        self.0.push(picture);
        Ok(())
    }

    /// A terminal quotes the path of a file that is dropped on it, or escapes its spaces.
    pub async fn add_dropped(&mut self, path: &str) -> Result<()> {
        match path.trim_matches(['\'', '"']) {
            "" => Err(Error::failed("USAGE", "/image takes the path of a PNG, JPEG, GIF or WebP file")),
            path => self.add(&path.replace("\\ ", " ")).await,
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Models answer better when the images come first.
    pub fn with_text(self, text: String) -> Message {
        let images = self.0.into_iter().flat_map(Picture::into_blocks);
        Message::new(Role::User, "user", images.chain([Block::Text(text)]).collect())
    }
}
