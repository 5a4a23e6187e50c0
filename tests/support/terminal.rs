//! The binary on a real pseudo-terminal, as its controlling terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use super::{Rig, eventually};

/// Dropping it kills the process.
pub struct Terminal {
    child: Child,
    keyboard: File,
    shown: Arc<Mutex<Vec<u8>>>,
    /// How many bytes earlier expectations have used up.
    seen: usize,
}

impl Terminal {
    /// On a dumb terminal, where bare `tenon` is the line prompt of the profile `plain`.
    pub fn start(rig: &Rig, arguments: &[&str]) -> Self {
        Self::run(rig.command(arguments), "dumb", (80, 24))
    }

    /// `kind` is its `TERM`, and `size` its columns and rows.
    pub fn run(mut command: Command, kind: &str, size: (u16, u16)) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let device = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        set_size(&keyboard, size);
        command.env("TERM", kind).stdin(device()).stdout(device()).stderr(device());
        // SAFETY: these are two bare system calls, which allocate nothing.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        let shown = Arc::<Mutex<Vec<u8>>>::default();
        let (sink, mut screen) = (shown.clone(), keyboard.try_clone().unwrap());
        let child = command.spawn().unwrap();
        thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = screen.read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { child, keyboard, shown, seen: 0 }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.send(keys.as_bytes());
        self
    }

    pub fn send(&self, bytes: &[u8]) {
        (&self.keyboard).write_all(bytes).unwrap();
    }

    /// Waits for `text` to follow what was last expected.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        let find = || {
            let shown = self.shown.lock().unwrap();
            shown[self.seen..].windows(text.len()).position(|window| window == text.as_bytes())
        };
        assert!(eventually(|| find().is_some()), "expected {text:?} next in:\n{}", self.screen());
        self.seen += find().unwrap() + text.len();
        self
    }

    #[track_caller]
    pub fn wait_for_no_echo(&mut self) -> &mut Self {
        super::wait_until("typing is hidden", || !self.modes().contains(LocalModes::ECHO));
        self
    }

    pub fn modes(&self) -> LocalModes {
        tcgetattr(&self.keyboard).unwrap().local_modes
    }

    pub fn resize(&self, size: (u16, u16)) {
        set_size(&self.keyboard, size);
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// All that it has been sent from this offset on.
    pub fn bytes_from(&self, offset: usize) -> Vec<u8> {
        self.shown.lock().unwrap()[offset..].to_vec()
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.shown.lock().unwrap()).replace("\r\n", "\n")
    }

    /// Waits for the exit, and gives its code.
    #[track_caller]
    pub fn finish(&mut self) -> Option<i32> {
        assert!(eventually(|| self.child.try_wait().unwrap().is_some()), "still running:\n{}", self.screen());
        self.child.wait().unwrap().code()
    }
}

fn set_size(keyboard: &File, (ws_col, ws_row): (u16, u16)) {
    tcsetwinsize(keyboard, Winsize { ws_col, ws_row, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub const PROMPT: &str = "tenon> ";
pub const CHOICES: &str = "[n] no: ";

/// At the line prompt.
impl Terminal {
    #[track_caller]
    pub fn enter(&mut self, line: &str) -> &mut Self {
        self.expect(PROMPT).press(line).press("\n")
    }

    #[track_caller]
    pub fn answer(&mut self, key: &str) -> &mut Self {
        self.expect(CHOICES).press(key).press("\n")
    }

    #[track_caller]
    pub fn quit(&mut self) {
        assert_eq!(self.expect(PROMPT).press("\x04").finish(), Some(0), "{}", self.screen());
    }
}
