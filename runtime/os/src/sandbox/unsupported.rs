//! Systems with no sandbox, where no command runs.

use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;

use super::wire::Ends;
use crate::{Ceiling, Error, Result};

pub(super) fn serve_if_requested() {}

pub(crate) enum Sandbox {}

impl Sandbox {
    pub(crate) async fn start(_: &Ceiling, _: Vec<(OsString, OsString)>) -> Result<Self> {
        Err(Error::Unavailable(format!(
            "commands cannot run on {}: Tenon's sandbox needs Linux. Run Tenon in a Linux virtual machine",
            std::env::consts::OS
        )))
    }

    pub(crate) async fn submit(&self, _: Ends<BorrowedFd<'_>>) -> io::Result<()> {
        match *self {}
    }

    pub(crate) fn has_ended(&self) -> bool {
        match *self {}
    }

    pub(crate) fn close(&self) {
        match *self {}
    }
}
