//! These show what is asked of Seatbelt and how commands are kept, not that Seatbelt obeys.

use std::fs;
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;

use tokio::io::{AsyncReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

use super::*;
use crate::process::Ending;
use crate::sandbox::wire::{self, Report, Started};

fn ceiling_in(folder: &Path) -> Ceiling {
    let writable = vec![folder.to_owned()];
    Ceiling { workspace: folder.to_owned(), temp: folder.join("temp"), writable, ..Ceiling::default() }
}

#[test]
fn denials_follow_grants_and_paths_stay_out_of_the_text() {
    let work = Path::new("/a\")(allow default)");
    let ceiling = Ceiling { protected: vec![work.join("b")], hidden: vec!["/c".into()], ..ceiling_in(work) };
    let arguments = profile::arguments(&ceiling);
    let text = arguments[1].to_str().unwrap();
    assert!(!text.contains("allow default") && !text.contains("network"));
    assert_eq!(
        text.lines().filter(|rule| rule.contains("param")).collect::<Vec<_>>(),
        [
            r#"(allow file-read* file-write* (subpath (param "P0")))"#,
            r#"(deny file-write* file-link (subpath (param "P1")))"#,
            r#"(deny file-read* file-write* file-link (subpath (param "P2")))"#,
            r#"(deny file-write-unlink file-write-create (literal (param "P3")))"#,
        ]
    );
    assert_eq!(arguments[4..8], ["-D", "P1=/a\")(allow default)/b", "-D", "P2=/c"]);
}

#[tokio::test]
async fn an_enforcer_that_forbids_nothing_or_everything_is_not_trusted() {
    let folder = tempfile::tempdir().unwrap();
    let [lax, broken] = ["lax", "broken"].map(|name| folder.path().join(name));
    // Another process writes it: a script that a thread of this one has open cannot be run.
    let script = "#!/bin/sh\nuntil [ \"$1\" = -- ]; do shift; done; shift; exec \"$@\"\n";
    let write = ["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#, lax.to_str().unwrap(), script];
    assert!(Command::new("sh").args(write).status().await.unwrap().success());
    symlink("/usr/bin/false", &broken).unwrap();
    for (enforcer, cause) in [(lax, "a forbidden write succeeded"), (broken, "an allowed write failed")] {
        let refusal = Sandbox::start_with(&enforcer, &ceiling_in(folder.path()), Vec::new()).await.err();
        assert!(matches!(&refusal, Some(Error::Denied(text)) if text.contains(cause)), "{refusal:?}");
    }
}

#[tokio::test]
async fn a_command_reports_its_ending_and_its_background_ends_with_the_sandbox() {
    let folder = tempfile::tempdir().unwrap();
    let ceiling = Ceiling { unconfined: true, ..ceiling_in(folder.path()) };
    let sandbox = Sandbox::start(&ceiling, vec![("SECRET".into(), "hidden".into())]).await.unwrap();
    let (host, theirs) = UnixStream::pair().unwrap();
    let (output, writer) = io::pipe().unwrap();
    let input = fs::File::open("/dev/null").unwrap();
    let ends =
        [theirs.as_fd(), input.as_fd(), output.as_fd(), writer.as_fd(), output.as_fd(), writer.as_fd()];
    sandbox.submit(ends).await.unwrap();
    drop((theirs, writer));

    let mut host = BufReader::new(host);
    let launch = Launch {
        program: "/bin/sh".into(),
        arguments: vec!["-c".into(), "/bin/sleep 3000 & echo ran$SECRET | tee file; exit 3".into()],
        directory: ceiling.workspace.clone(),
        environment: Vec::new(),
        withheld: vec!["SECRET".into()],
        in_terminal: false,
    };
    wire::send(&mut host, &launch).await.unwrap();
    assert!(wire::receive::<Started>(&mut host).await.unwrap().is_ok());
    assert_eq!(wire::receive::<Report>(&mut host).await.unwrap().ending, Ending::Code(3));
    assert_eq!(fs::read_to_string(folder.path().join("file")).unwrap(), "ran\n");

    // The pipe closes only when the sleeper, which holds it, is dead.
    sandbox.close();
    let (mut output, mut printed) = (pipe::Receiver::from_owned_fd(output.into()).unwrap(), String::new());
    let patience = std::time::Duration::from_secs(120);
    tokio::time::timeout(patience, output.read_to_string(&mut printed)).await.unwrap().unwrap();
    assert_eq!(printed, "ran\n");
}
