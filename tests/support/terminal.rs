//! The binary on a real pseudo-terminal, as its controlling terminal. That is a dumb one, so bare
//! `tenon` is the line prompt of the profile `plain`.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};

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
    pub fn start(rig: &Rig, arguments: &[&str]) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let device = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let mut command = rig.command(arguments);
        command.env("TERM", "dumb").stdin(device()).stdout(device()).stderr(device());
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
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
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
        let modes = || rustix::termios::tcgetattr(&self.keyboard).unwrap().local_modes;
        super::wait_until("typing is hidden", || !modes().contains(rustix::termios::LocalModes::ECHO));
        self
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
