//! A ceiling in Seatbelt's profile language, in which the last rule that matches wins.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Ceiling;

/// `sysctl` is allowed by name, since `kern.procargs2` would show Tenon's own environment.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name "kern.version") (sysctl-name "kern.hostname")
  (sysctl-name "kern.argmax") (sysctl-name "kern.ngroups") (sysctl-name "kern.usrstack64")
  (sysctl-name "sysctl.proc_translated") (sysctl-name "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"#;

/// The user's terminal is in `/dev`.
const DEVICES: &str = r#"(deny file-read-data file-write* (subpath "/dev"))
(allow file-read-data file-write-data
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom") (subpath "/dev/fd"))
"#;

const SYSTEM: &str = r#"(allow file-read*
  (literal "/") (subpath "/bin") (subpath "/usr/bin") (subpath "/usr/lib") (subpath "/usr/libexec")
  (subpath "/System/Library") (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/private/var/select"))
"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// The options of `sandbox-exec`. Paths go as parameters, so none can be read as a rule.
pub(super) fn arguments(ceiling: &Ceiling) -> Vec<OsString> {
    let mut profile = Profile { text: BASE.to_owned(), parameters: Vec::new() };
    match &ceiling.visible {
        None => profile.text += "(allow file-read*)\n",
        Some(visible) => {
            profile.text += SYSTEM;
            profile.add("allow file-read*", "subpath", visible);
        }
    }
    profile.add("allow file-read* file-write*", "subpath", &ceiling.writable);
    profile.text += DEVICES;
    if ceiling.network {
        profile.text += NETWORK;
    }

    let protected = [ceiling.protected.clone(), ceiling.git_controls()].concat();
    profile.add("deny file-write* file-link", "subpath", &protected);
    profile.add("deny file-read* file-write* file-link", "subpath", &ceiling.hidden);
    // Rules follow names, so moving a folder would free what it holds.
    let ancestors = protected.iter().chain(&ceiling.hidden).flat_map(|path| path.ancestors().skip(1));
    let is_movable = |folder: &&Path| ceiling.writable.iter().any(|root| folder.starts_with(root));
    let pinned: BTreeSet<_> = ancestors.filter(is_movable).map(Path::to_owned).collect();
    profile.add("deny file-write-unlink file-write-create", "literal", &pinned);
    let pointers: Vec<_> = ceiling.git.iter().filter(|folder| !folder.is_dir()).cloned().collect();
    profile.add("deny file-write* file-link", "literal", &pointers);

    let Profile { text, parameters } = profile;
    let definitions = parameters.into_iter().flat_map(|parameter| ["-D".into(), parameter]);
    ["-p".into(), text.into()].into_iter().chain(definitions).collect()
}

struct Profile {
    text: String,
    parameters: Vec<OsString>,
}

impl Profile {
    /// One rule for each path: a rule with no filter at all would match everything.
    fn add<'a>(&mut self, action: &str, filter: &str, paths: impl IntoIterator<Item = &'a PathBuf>) {
        for path in paths {
            let name = format!("P{}", self.parameters.len());
            self.text += &format!("({action} ({filter} (param \"{name}\")))\n");
            let mut parameter = OsString::from(name + "=");
            parameter.push(path);
            self.parameters.push(parameter);
        }
    }
}
