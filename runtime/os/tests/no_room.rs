//! Writes that fail half way. The limit on file size holds for the whole process, so this test
//! has a binary to itself.

use std::fs;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tenon_os::store::{Access, Journal};
use tenon_os::{Ceiling, files};

#[test]
fn a_write_that_runs_out_of_room_keeps_the_old_content() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let temp = root.join("temp");
    let ceiling =
        Ceiling { workspace: root.clone(), temp, writable: vec![root.clone()], ..Ceiling::default() };
    let names = ["journal", "linked", "single", "twin"];
    let contents = || names.map(|name| fs::read(root.join(name)).unwrap());
    fs::write(root.join("single"), "old").unwrap();
    fs::write(root.join("linked"), "old").unwrap();
    fs::hard_link(root.join("linked"), root.join("twin")).unwrap();
    let mut journal = Journal::open(&root, "journal", Access::Create).unwrap();
    journal.append("first\n").unwrap();
    let before = contents();

    let large: String = (0..1000).map(|number| format!("{number}\n")).collect();
    let usual = getrlimit(Resource::Fsize);
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    setrlimit(Resource::Fsize, Rlimit { current: Some(100), ..usual }).unwrap();
    let written =
        ["single", "linked", "new"].map(|name| files::write(&ceiling, name, large.as_bytes()).is_ok());
    let appended = journal.append(&large).is_ok();
    setrlimit(Resource::Fsize, usual).unwrap();

    assert_eq!((written, appended), ([false; 3], false));
    assert_eq!(contents(), before);
    assert_eq!(fs::read_dir(&root).unwrap().count(), names.len());
    journal.append("second\n").unwrap();
    assert_eq!([(); 2].map(|()| journal.read().unwrap().unwrap()), ["first\n", "second\n"]);
}
