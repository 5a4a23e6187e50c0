//! Reads an image file through `fs`. What some provider would refuse is refused here, before it
//! joins a conversation.

use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::{ImageSize, ImageType};
use tenon_sdk::types::{Block, FileKind, Image};
use tenon_sdk::{Error, Result, Scope, fs};

/// 5 MB as base64, which is Anthropic's limit.
pub const MAX_BYTES: u64 = 3_750_000;
/// DeepSeek's limit once a request has many images.
pub const MAX_SIDE: usize = 4_096;

pub struct Picture {
    /// Absolute, with links resolved.
    pub path: String,
    pub width: usize,
    pub height: usize,
    pub bytes: u64,
    pub image: Image,
}

impl Picture {
    /// The format is told by the content, as a provider refuses one that is mislabelled.
    pub async fn read(scope: &Scope, path: &str) -> Result<Self> {
        let file = fs::stat(scope, path.into()).await?;
        if file.kind != FileKind::File {
            let message = format!("{} is not a regular file; name an image file", file.path);
            return Err(Error::failed("FS_NOT_REGULAR_FILE", message));
        }
        let content = fs::read(scope, file.path.clone(), 0, MAX_BYTES + 1).await?.to_vec();
        Self::of(file.path, &content)
    }

    pub fn from_base64(name: &str, base64: &str) -> Result<Self> {
        let undecodable = |error| Error::failed("NOT_AN_IMAGE", format!("{name} is not base64: {error}"));
        Self::of(name.into(), &BASE64_STANDARD.decode(base64.trim()).map_err(undecodable)?)
    }

    /// As `read`, for bytes from elsewhere. `path` names them.
    pub fn of(path: String, content: &[u8]) -> Result<Self> {
        let refuse = |code, why: &str| Err(Error::failed(code, format!("{path} {why}")));
        let media_type = match imagesize::image_type(content) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Gif) => "image/gif",
            Ok(ImageType::Webp) => "image/webp",
            _ => return refuse("NOT_AN_IMAGE", "is not a PNG, JPEG, GIF or WebP image; convert it to one"),
        };
        let bytes = content.len() as u64;
        if bytes > MAX_BYTES {
            return refuse(
                "IMAGE_TOO_LARGE",
                &format!("is over {MAX_BYTES} bytes; scale it down, or save it as JPEG"),
            );
        }
        let Ok(ImageSize { width: width @ 1.., height: height @ 1.. }) = imagesize::blob_size(content) else {
            return refuse("NOT_AN_IMAGE", "is damaged or cut short; save it again");
        };
        if width.max(height) > MAX_SIDE {
            let why = format!("is {width}x{height} pixels; scale or crop it to {MAX_SIDE} a side");
            return refuse("IMAGE_TOO_LARGE", &why);
        }
        let image = Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(content) };
        Ok(Self { path, width, height, bytes, image })
    }

    /// A line that names it, then the image.
    pub fn into_blocks(self) -> [Block; 2] {
        let Self { path, width, height, image, .. } = self;
        [Block::Text(format!("Image {path}, {width}x{height}:")), Block::Image(image)]
    }
}
