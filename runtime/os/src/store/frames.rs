//! The format of a journal, and how a crash is told from damage.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use zstd::bulk::Compressor;
use zstd::zstd_safe::{self, DCtx, InBuffer, OutBuffer, ResetDirective};

/// The most text that one frame holds.
pub const MAX_FRAME_TEXT_BYTES: usize = 64 << 20;
/// Text that does not compress grows a little.
const MAX_FRAME_BYTES: usize = MAX_FRAME_TEXT_BYTES + (1 << 20);
const BATCH_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 64 << 10;
const SECTOR_BYTES: usize = 512;
const MAGIC: [u8; 4] = zstd_safe::MAGICNUMBER.to_le_bytes();

pub(super) struct FrameWriter {
    compressor: Compressor<'static>,
    frame: Vec<u8>,
}

impl FrameWriter {
    pub(super) fn new() -> io::Result<Self> {
        let mut compressor = Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
        compressor.include_checksum(true)?;
        Ok(Self { compressor, frame: Vec::new() })
    }

    pub(super) fn encode(&mut self, text: &str) -> io::Result<&[u8]> {
        if text.len() > MAX_FRAME_TEXT_BYTES {
            return Err(io::Error::other(format!("one append takes {MAX_FRAME_TEXT_BYTES} bytes at most")));
        }
        self.frame.clear();
        self.frame.shrink_to(BATCH_BYTES);
        self.frame.reserve(zstd_safe::compress_bound(text.len()));
        self.compressor.compress_to_buffer(text.as_bytes(), &mut self.frame)?;
        Ok(&self.frame)
    }
}

/// A position between two frames, before which every frame is sound.
#[derive(Default)]
pub(super) struct FrameReader {
    position: u64,
    decoder: Decoder,
}

impl FrameReader {
    pub(super) fn starting_at(position: u64) -> Self {
        Self { position, ..Self::default() }
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    /// Damage is an error of kind `InvalidData`.
    pub(super) fn read(&mut self, mut file: &File) -> io::Result<Option<String>> {
        file.seek(SeekFrom::Start(self.position))?;
        let mut text = String::new();
        let (mut window, mut used) = (Vec::new(), 0);
        // The first frame comes alone, since it is often all that a reader is after.
        let enough = if self.position == 0 { 1 } else { BATCH_BYTES };
        while text.len() < enough {
            if let Some(length) = self.decoder.decode(&window[used..], &mut text) {
                used += length;
                self.position += length as u64;
                continue;
            }
            window.drain(..std::mem::take(&mut used));
            let wanted = window.len().max(CHUNK_BYTES) as u64;
            if window.len() <= MAX_FRAME_BYTES && file.take(wanted).read_to_end(&mut window)? > 0 {
                continue;
            }
            if text.is_empty() && !self.is_torn_tail(&window) {
                let message = format!("damaged at byte {}; the file was left as it is", self.position);
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            break;
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    /// Whether one interrupted append can have left `rest`: the start of a frame, with zeros for
    /// the blocks that never reached the disk, and no other frame after it.
    fn is_torn_tail(&mut self, rest: &[u8]) -> bool {
        let starts_as_frame = rest.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic || byte == 0);
        if rest.len() > MAX_FRAME_BYTES || !starts_as_frame {
            return false;
        }
        // A frame of full length that lacks no block was written whole, and may have been synced.
        let lacks_a_block =
            rest.ends_with(&[0]) || rest.split(|&byte| byte != 0).any(|zeros| zeros.len() >= SECTOR_BYTES);
        let ends_at_a_frame = zstd_safe::find_frame_compressed_size(rest)
            .is_ok_and(|length| rest[length..].starts_with(&MAGIC) || !lacks_a_block);
        // A damaged length hides where its frame ends, so look for a successor everywhere.
        let hides_a_frame = (1..rest.len()).any(|at| {
            rest[at..].starts_with(&MAGIC) && self.decoder.decode(&rest[at..], &mut String::new()).is_some()
        });
        !ends_at_a_frame && !hides_a_frame
    }
}

#[derive(Default)]
struct Decoder {
    /// Made on first use, as a new journal is never read.
    context: Option<DCtx<'static>>,
}

impl Decoder {
    /// If `bytes` start with a whole, sound frame of text, appends the text and returns the
    /// frame's length.
    fn decode(&mut self, bytes: &[u8], text: &mut String) -> Option<usize> {
        let length = zstd_safe::find_frame_compressed_size(bytes).ok()?;
        let frame = &bytes[..length];
        let context = self.context.get_or_insert_with(DCtx::create);
        context.reset(ResetDirective::SessionOnly).ok()?;

        // Frames that other programs wrote need not state their size.
        let stated = zstd_safe::get_frame_content_size(frame).ok()?.unwrap_or_default();
        let mut decoded = Vec::with_capacity(stated.min(MAX_FRAME_TEXT_BYTES as u64) as usize);
        let mut input = InBuffer::around(frame);
        loop {
            let filled = decoded.len();
            if context.decompress_stream(&mut OutBuffer::around_pos(&mut decoded, filled), &mut input).ok()?
                == 0
            {
                break;
            }
            // With room to spare and no input left, the frame can never end.
            let is_stuck = input.pos() == length && decoded.len() < decoded.capacity();
            if is_stuck || decoded.len() > MAX_FRAME_TEXT_BYTES {
                return None;
            }
            decoded.reserve(CHUNK_BYTES);
        }
        text.push_str(str::from_utf8(&decoded).ok()?);
        Some(length)
    }
}
