//! Reads a line that is neither shown nor passed on.

use rustix::termios::{QueueSelector, tcflush};

use super::{MEND, MODES_OFF, MODES_ON, Tty, failed, print, size};
use crate::credentials::MAX_SECRET_BYTES;
use crate::{Error, Result};

const ESCAPE: u8 = 0x1b;
const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const CTRL_U: u8 = 0x15;
const BACKSPACES: [u8; 2] = [0x08, 0x7f];
const MAX_STARS: usize = 12;

/// Keeps input from `Tty::next`, and has the terminal send plain bytes.
struct Privacy<'a>(&'a Tty);

impl Drop for Privacy<'_> {
    fn drop(&mut self) {
        // The rest of a paste of several lines is as secret as its first.
        tcflush(&self.0.keyboard, QueueSelector::IFlush).ok();
        print(&["\r\x1b[K", MODES_ON].concat()).ok();
        self.0.is_private.send_replace(false);
    }
}

impl Tty {
    /// Uses the cursor's line, and leaves it empty. `None` after Esc, Ctrl-C or Ctrl-D.
    pub async fn read_secret(&self, prompt: &str) -> Result<Option<String>> {
        if self.is_private.send_replace(true) {
            return Err(Error::failed("BUSY", "a key is being asked for already"));
        }
        let _privacy = Privacy(self);
        print(&[MEND, MODES_OFF].concat()).map_err(failed)?;
        let mut secret = Vec::new();
        loop {
            let line = format!("{prompt}{}", "*".repeat(secret.len().min(MAX_STARS)));
            let fitting: String = line.chars().take(usize::from(size().columns) - 1).collect();
            print(&format!("\r{fitting}\x1b[K")).map_err(failed)?;
            let typed = self.read().await?;
            if typed == [ESCAPE] {
                return Ok(None);
            }
            // An escape with more behind it is a key such as an arrow.
            for byte in typed.into_iter().take_while(|&byte| byte != ESCAPE) {
                match byte {
                    CTRL_C | CTRL_D => return Ok(None),
                    b'\r' | b'\n' if secret.is_empty() => {}
                    b'\r' | b'\n' => return Ok(Some(String::from_utf8_lossy(&secret).into_owned())),
                    CTRL_U => secret.clear(),
                    _ if BACKSPACES.contains(&byte) => _ = secret.pop(),
                    // One byte too many is kept, so that the store refuses the whole.
                    _ if secret.len() <= MAX_SECRET_BYTES => secret.push(byte),
                    _ => {}
                }
            }
        }
    }
}
