//! Git works in every layout, and nothing that it would later run can be planted.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;

use super::{init_repository, outputs, script_of};
use crate::support::{Rig, assert_contains, wait_until};

const COMMIT: &str = "touch a && git add a && git commit -qm second && git log --format=%s";
const HINT: &str = "the sandbox may be the cause";

/// Runs as the user, outside the sandbox.
#[track_caller]
fn user_runs(rig: &Rig, script: &str) -> String {
    let output = rig.program("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn repository() -> Rig {
    let rig = Rig::new();
    init_repository(&rig);
    rig
}

fn moved_to(mut rig: Rig, folder: &str) -> Rig {
    rig.workspace = rig.path(folder).canonicalize().unwrap();
    rig
}

fn with_submodule() -> Rig {
    let rig = repository();
    user_runs(
        &rig,
        "git clone -q . ../origin; git -c protocol.file.allow=always submodule -q add ../origin lib/sub",
    );
    rig
}

#[track_caller]
fn assert_commits_but_refuses<const N: usize>(rig: &Rig, refused: [&str; N]) {
    assert_eq!(outputs(rig, [COMMIT]), ["second\nfirst\n"]);
    outputs(rig, refused).iter().for_each(|refusal| assert_contains(refusal, HINT));
}

#[test]
fn git_commits_but_its_config_and_hooks_stay_as_they_are() {
    let rig = repository();
    let config = rig.read(".git/config");
    assert_commits_but_refuses(
        &rig,
        [
            "git config core.pager evil",
            "echo evil >>.git/config",
            "touch .git/hooks/pre-commit",
            "mv .git aside",
        ],
    );
    assert_eq!(rig.read(".git/config"), config);
    assert!(!rig.path(".git/hooks/pre-commit").exists());
}

#[test]
fn git_commits_from_a_subfolder_and_the_rest_stays_read_only() {
    let rig = repository();
    rig.write("sub/file", "");
    assert_commits_but_refuses(
        &moved_to(rig, "sub"),
        ["touch ../beside", "git config core.pager evil", "touch ../.git/hooks/pre-commit"],
    );
}

#[test]
fn git_commits_in_a_linked_worktree_and_its_pointers_hold() {
    let rig = repository();
    user_runs(&rig, "git worktree add -q ../linked");
    assert_commits_but_refuses(
        &moved_to(rig, "../linked"),
        [
            "touch ../workspace/beside",
            "git config core.pager evil",
            "touch ../workspace/.git/hooks/pre-commit",
            "echo 'gitdir: evil' >.git",
            "echo evil >../workspace/.git/worktrees/linked/commondir",
        ],
    );
}

#[test]
fn git_commits_in_a_submodule_whose_config_and_hooks_hold() {
    let rig = with_submodule();
    let refusals = outputs(
        &rig,
        [
            "git -C lib/sub config core.pager evil",
            "touch .git/modules/lib/sub/hooks/pre-commit",
            "echo 'gitdir: evil' >lib/sub/.git",
            "mv .git/modules .git/aside",
        ],
    );
    refusals.iter().for_each(|refusal| assert_contains(refusal, HINT));
    assert_eq!(outputs(&rig, [&format!("cd lib/sub && {COMMIT}")]), ["second\nfirst\n"]);

    let inside = moved_to(with_submodule(), "lib/sub");
    assert_commits_but_refuses(&inside, ["git config core.pager evil", "touch ../../.git/file"]);
}

#[test]
fn a_forged_pointer_or_a_repository_of_the_home_opens_nothing() {
    let rig = repository();
    user_runs(&rig, "git worktree add -q ../linked; git init -q ~; mkdir ~/notes");
    let mut rig = moved_to(rig, "..");
    let git = rig.path("workspace/.git");
    for (name, target) in [("a", git.clone()), ("b", git.join("worktrees/linked"))] {
        rig.workspace = rig.root.join(name);
        rig.write(".git", format!("gitdir: {}\n", target.display()));
        assert_contains(&outputs(&rig, [&format!("touch {}/file", target.display())])[0], HINT);
    }
    rig.workspace = rig.user_home.join("notes");
    assert_contains(&outputs(&rig, ["touch ~/.git/file"])[0], HINT);
}

#[test]
fn protected_paths_that_do_not_exist_cannot_be_planted() {
    let rig = repository();
    fs::remove_dir_all(rig.path(".git/hooks")).unwrap();
    let [ordinary, planted @ ..] = outputs(
        &rig,
        [
            "mkdir .tenon-notes hooks",
            "mkdir .tenon && echo kept >.tenon/patch.yml && chmod a-w .",
            "chmod u+w . && mkdir .git/hooks && touch .git/hooks/pre-commit",
            "ln -s ../hooks .git/hooks",
            "echo ../evil >.git/commondir",
        ],
    );
    assert_eq!(ordinary, "(no output)");
    planted.iter().for_each(|output| assert_contains(output, "so it was moved to"));
    for path in [".tenon", ".git/hooks", ".git/commondir"] {
        assert!(rig.path(path).symlink_metadata().is_err(), "{path}");
    }
    assert_eq!(user_runs(&rig, "cat .tenon.refused-*/patch.yml"), "kept\n");
}

#[test]
fn a_path_planted_by_a_running_command_goes_even_if_tenon_is_killed() {
    let rig = Rig::new();
    rig.script(script_of(&["mkdir .tenon; touch planted; sleep 300"]));
    let running = rig.spawn(&["run", "go"]);
    wait_until("the command has run", || rig.path("planted").exists());
    running.signal(Signal::KILL);
    running.finish();
    wait_until("the folder is moved aside", || !rig.path(".tenon").exists());
}

#[test]
fn a_fresh_repository_commits_and_keeps_nothing_that_git_would_run() {
    let rig = Rig::new();
    let init = "git init -q -b main && git config user.name Ada && git config user.email ada@example.com";
    let first = format!("{init} && git commit -q --allow-empty -m first");
    assert_eq!(outputs(&rig, [&first, COMMIT]), ["(no output)", "second\nfirst\n"]);

    let rig = Rig::new();
    let armed = format!("{first} && git config core.fsmonitor 'touch ran' && touch .git/hooks/pre-commit");
    let [noticed, committed, later] = outputs(&rig, [&armed, COMMIT, "git config core.pager evil"]);
    assert_contains(&noticed, "config, so it keeps only its basic settings");
    assert_eq!(committed, "second\nfirst\n");
    assert_contains(&later, HINT);
    assert_eq!(user_runs(&rig, "git status -s; git config user.name"), "Ada\n");
    assert!(!rig.path("ran").exists() && !rig.path(".git/hooks/pre-commit").exists());

    let rig = Rig::new();
    assert_contains(&outputs(&rig, ["git init -q --separate-git-dir own"])[0], ".git, so it was moved to");
}

#[test]
fn hooks_that_are_a_link_can_be_neither_replaced_nor_filled() {
    let rig = repository();
    fs::remove_dir_all(rig.path(".git/hooks")).unwrap();
    fs::create_dir(rig.path("hooks")).unwrap();
    symlink("../hooks", rig.path(".git/hooks")).unwrap();
    assert_commits_but_refuses(&rig, ["rm .git/hooks", "touch hooks/pre-commit"]);
}
