//! Each grant beside its denial.

use std::fs;

use tenon_config::{FileAccess, HttpGrant, Source};
use tenon_kernel::State;
use tenon_os::Error;

use super::lab::{Lab, Tweak, emitter, names, puppet};
use crate::support::assert_contains;

#[tokio::test]
async fn importing_emitting_providing_and_listening_each_need_a_grant() {
    let lab = Lab::boot([
        puppet("a", ""),
        puppet("b", "").with(|row| row.grants.provide = names(&["puppet"])),
        puppet("c", "").with(|row| row.grants.listen.retain(|event| !event.ends_with("rang"))),
        emitter(),
    ])
    .await;
    assert_eq!(
        lab.poke("d", "get a").await,
        Err(Error::Denied(
            "plugin `d` may not use `acme:lab/slot-a`; to allow it, add to its row: grants: { import: [acme:lab/slot-a] }".into()
        ))
    );
    assert_contains(&lab.refusal("a", "emit x").await, "import: [acme:lab/rang]");
    assert_contains(&lab.detail("b"), "provide: [acme:lab/slot-b]");
    assert_contains(&lab.detail("c"), "listen: [acme:lab/rang]");
}

#[tokio::test]
async fn a_provider_learns_its_caller_from_the_kernel_even_when_calls_interleave() {
    let lab = Lab::boot([puppet("a", "").set("name", "b"), puppet("b", "")]).await;
    let pokes = (0..200).map(|i| ["a", "b"][i % 2]).map(async |id| lab.poke(id, &format!("note {id}")).await);
    let (_, journal) = lab.during(futures::future::join_all(pokes)).await;
    assert_eq!(journal.len(), 200);
    assert!(journal.iter().all(|line| line == "a: a" || line == "b: b"), "{journal:?}");
}

#[tokio::test]
async fn files_need_both_the_row_and_the_scope() {
    let with_files = |id, access| puppet(id, "").with(|row| row.grants.files = Some(access));
    let lab =
        Lab::boot([puppet("a", ""), with_files("b", FileAccess::Read), with_files("c", FileAccess::Write)])
            .await;
    fs::write(lab.workspace.join("note"), "hello").unwrap();

    assert_contains(&lab.refusal("a", "read note").await, "files: read");
    assert_eq!(lab.poke("b", "read note").await.unwrap(), "hello");
    assert_contains(&lab.refusal("b", "write note").await, "files: write");
    assert_eq!(lab.poke("c", "write-narrowed inner/new").await.unwrap(), "written");
    let unlent = format!("read-unlent {}", lab.workspace.join("note").display());
    for beyond in ["write ../outside", "write-widened ../outside", "write-narrowed note", &unlent] {
        assert!(matches!(lab.poke("c", beyond).await, Err(Error::Denied(_))), "{beyond}");
    }
    assert_eq!(fs::read_to_string(lab.workspace.join("note")).unwrap(), "hello");
    assert!(!lab.workspace.join("../outside").exists());
}

#[tokio::test]
async fn http_is_allowed_to_the_granted_origin_alone() {
    let grant = HttpGrant::Origin("http://127.0.0.1:1".into());
    let lab = Lab::boot([puppet("a", "").with(|row| row.grants.http.push(grant))]).await;
    assert_eq!(lab.poke("a", "reach http://127.0.0.1:1/path").await.unwrap(), "allowed");
    assert_contains(&lab.refusal("a", "reach http://127.0.0.1:2/").await, r#"http: ["http://127.0.0.1:2"]"#);
}

#[tokio::test]
async fn a_child_has_no_more_than_its_parent_and_goes_with_its_handle() {
    let child = puppet("c", "");
    let Source::File(wasm) = &child.source else { unreachable!() };
    let reader = |id| puppet(id, "").with(|row| row.grants.files = Some(FileAccess::Read));
    let parent = reader("a").with(|row| {
        row.grants.mount = true;
        row.grants.provide.extend(names(&["slot-c"]));
    });
    let lab = Lab::boot([parent, reader("b")]).await;
    let mount = |row: tenon_config::Row| {
        format!("mount {} {}", wasm.display(), serde_json::to_string(&row.grants).unwrap())
    };

    assert_contains(&lab.refusal("b", &mount(child.clone())).await, "mount: true");
    let greedy = child.clone().with(|row| row.grants.process = true);
    assert_contains(&lab.refusal("a", &mount(greedy)).await, "a `process` grant that it lacks");

    for end in ["unmount", "trap"] {
        assert_eq!(lab.poke("a", &mount(child.clone())).await.unwrap(), "mounted");
        assert_eq!(lab.poke("a/child", "ping").await.unwrap(), "pong");
        let (_, journal) = lab.during(lab.poke("a", end)).await;
        assert!(journal.contains(&"-child".to_owned()), "{journal:?}");
        assert_eq!(lab.state("a/child"), State::Disposed);
    }
}
