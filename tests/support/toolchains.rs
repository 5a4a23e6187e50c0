//! A rig on whose machine plugins can be built.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, fs, os};

use super::{Rig, Run};

impl Rig {
    /// Gives it this machine's Rust, offline, and a cache that all such rigs share, so that the
    /// SDK is compiled once.
    pub fn with_rust(mut self) -> Self {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin-cache");
        fs::create_dir_all(&cache).unwrap();
        os::unix::fs::symlink(cache, self.home.join("cache")).unwrap();
        for (name, default) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            self = self
                .env(name, env::var_os(name).map_or(env::home_dir().unwrap().join(default), PathBuf::from));
        }
        if let Some(toolchain) = env::var_os("RUSTUP_TOOLCHAIN") {
            self = self.env("RUSTUP_TOOLCHAIN", toolchain);
        }
        self.env("CARGO_NET_OFFLINE", "true")
    }

    /// As [`Rig::with_rust`], with the SDK compiled beforehand, so that no run outlasts its deadline.
    pub fn with_warm_rust(self) -> Self {
        static WARMED: Once = Once::new();
        WARMED.call_once(|| {
            let rig = Rig::new().with_rust();
            rig.plugin(&["new", "warm", "--lang", "rust"]).assert_code(0);
            rig.plugin(&["build", "warm"]).assert_code(0);
        });
        self.with_rust()
    }

    /// `tenon plugin …`, with no deadline, since a cold build takes minutes on a busy machine.
    pub fn plugin(&self, arguments: &[&str]) -> Run {
        let output = self.command(&[&["plugin"], arguments].concat()).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Run { code: output.status.code(), stdout, stderr, requests: Vec::new() }
    }
}
