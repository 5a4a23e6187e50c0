//! Files and searches against a real file system.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{CWD, FileType, Mode, RenameFlags};
use tenon_os::files::{self, FileKind};
use tenon_os::search::{self, FoundLines, TextQuery};
use tenon_os::{Ceiling, Error, Result};
use tokio_util::sync::CancellationToken;

/// A workspace `work` beside a readable folder `outside` and a hidden one, `secret`.
struct Tree {
    root: PathBuf,
    ceiling: Ceiling,
    _guard: tempfile::TempDir,
}

impl Tree {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        let ceiling = Ceiling {
            workspace: root.join("work"),
            temp: root.join("temp"),
            writable: vec![root.join("work"), root.join("temp")],
            protected: vec![root.join("work/.git/hooks")],
            hidden: vec![root.join("secret"), root.join("work/private")],
            ..Ceiling::default()
        };
        let tree = Self { root, ceiling, _guard: guard };
        fs::create_dir(&tree.ceiling.workspace).unwrap();
        tree.put("../outside/file", "outside");
        tree.put("../secret/file", "needle of a secret");
        tree
    }

    fn at(&self, path: &str) -> PathBuf {
        self.ceiling.workspace.join(path)
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    fn pipe(&self, path: &str) {
        rustix::fs::mknodat(CWD, self.at(path), FileType::Fifo, Mode::RWXU, 0).unwrap();
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        files::read(&self.ceiling, path, 0, u64::MAX)
    }

    fn write(&self, path: &str) -> Result<()> {
        files::write(&self.ceiling, path, b"new")
    }

    fn glob(&self, pattern: &str) -> Vec<String> {
        let mut paths =
            search::glob(&self.ceiling, pattern, ".", 100, &CancellationToken::new()).unwrap().paths;
        paths.sort();
        paths
    }

    fn search(&self, query: &TextQuery) -> Result<FoundLines> {
        search::grep(&self.ceiling, query, &CancellationToken::new())
    }

    fn grep(&self, query: &TextQuery) -> Vec<String> {
        let found = self.search(query).unwrap().matches;
        found.iter().map(|found| format!("{}:{}:{}", found.path, found.line, found.text)).collect()
    }
}

fn query(pattern: &str) -> TextQuery {
    TextQuery {
        pattern: pattern.into(),
        path: ".".into(),
        include: None,
        max_matches: 10,
        max_line_bytes: 40,
    }
}

fn outcome<T>(result: Result<T>) -> String {
    match result {
        Ok(_) => "ok".into(),
        Err(Error::Failed { code, .. }) => code,
        Err(Error::Denied(reason)) if reason.contains("sandbox") => "denied".into(),
        Err(other) => other.to_string(),
    }
}

#[test]
fn writes_stay_within_the_writable_folders_however_the_path_is_spelt() {
    let tree = Tree::new();
    symlink("../outside", tree.at("folder-link")).unwrap();
    symlink("../outside/file", tree.at("file-link")).unwrap();
    symlink("../outside/absent", tree.at("dangling")).unwrap();
    for path in [
        "../outside/file",
        "absent/../../outside/new",
        "folder-link/deep/new",
        "folder-link/../new",
        "file-link",
        "dangling",
        ".git/hooks/pre-commit",
        ".git",
        "private/new",
    ] {
        assert_eq!(outcome(tree.write(path)), "denied", "{path}");
    }
    assert_eq!(fs::read_dir(tree.root.join("outside")).unwrap().count(), 1);
    assert_eq!(tree.read("file-link").unwrap(), b"outside");

    symlink("made/later", tree.at("inner")).unwrap();
    for path in ["a/b/c", "folder-link/../work/d", "inner", ".git/description", "../temp/e/f"] {
        tree.write(path).unwrap();
        assert_eq!(fs::read(tree.at(path)).unwrap(), b"new", "{path}");
    }
    assert_eq!(fs::metadata(&tree.ceiling.temp).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_folder_that_keeps_turning_into_a_link_lets_nothing_through() {
    let tree = Tree::new();
    tree.put("folder/file", "plain");
    symlink("../secret", tree.at("link")).unwrap();
    let done = AtomicBool::new(false);
    let leaks = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                rustix::fs::renameat_with(
                    CWD,
                    tree.at("folder"),
                    CWD,
                    tree.at("link"),
                    RenameFlags::EXCHANGE,
                )
                .unwrap();
            }
        });
        let leaks = (0..300).filter(|_| {
            _ = tree.write("folder/new");
            tree.read("folder/file").is_ok_and(|bytes| bytes != b"plain")
                || tree.search(&query("needle")).is_ok_and(|found| !found.matches.is_empty())
        });
        let leaks = leaks.count();
        done.store(true, Ordering::Relaxed);
        leaks
    });
    assert_eq!(leaks, 0);
    assert!(!tree.root.join("secret/new").exists());
}

#[test]
fn hidden_paths_and_the_hosts_own_process_cannot_be_read() {
    let mut tree = Tree::new();
    tree.put("private/key", "needle");
    tree.put("open", "needle");
    symlink("../secret/file", tree.at("link")).unwrap();
    for path in ["private/key", "private/absent", "link", "/proc/self/environ", "/proc/self/cmdline"] {
        assert_eq!(outcome(tree.read(path)), "denied", "{path}");
        assert_eq!(outcome(tree.search(&TextQuery { path: path.into(), ..query(".") })), "denied", "{path}");
    }
    assert_eq!(tree.grep(&TextQuery { path: "..".into(), ..query("needle") }), ["open:1:needle"]);
    assert_eq!(tree.grep(&TextQuery { path: "/proc/self/fdinfo".into(), ..query(".") }), [""; 0]);
    assert_eq!(tree.glob("*"), ["open"]);

    tree.ceiling.hidden = vec!["/".into()];
    assert_eq!(outcome(files::stat(&tree.ceiling, "/")), "denied");
    assert_eq!(outcome(tree.read("open")), "denied");
    assert_eq!(outcome(tree.write("open")), "denied");
    assert_eq!(outcome(tree.search(&query("."))), "denied");
}

#[test]
fn pipes_folders_and_link_loops_are_refused_without_waiting() {
    let tree = Tree::new();
    tree.put("sub/file", "needle");
    tree.pipe("pipe");
    tree.pipe("sub/.gitignore");
    symlink("loop", tree.at("loop")).unwrap();
    assert_eq!(files::stat(&tree.ceiling, "pipe").unwrap().kind, FileKind::Other);
    for (path, code) in [("pipe", "FS_NOT_REGULAR_FILE"), ("sub", "FS_NOT_REGULAR_FILE"), ("loop", "FS_IO")] {
        assert_eq!([outcome(tree.read(path)), outcome(tree.write(path))], [code, code], "{path}");
    }
    assert_eq!(outcome(tree.read("absent")), "FS_NOT_FOUND");
    assert_eq!(tree.grep(&query("needle")), [""; 0]);
    assert_eq!(outcome(tree.search(&TextQuery { path: "sub".into(), ..query(".") })), "FS_NOT_REGULAR_FILE");
}

#[test]
fn a_write_keeps_modes_and_links_and_leaves_nothing_behind() {
    let tree = Tree::new();
    for (name, mode) in [("script", 0o755), ("linked", 0o640), ("frozen", 0o444)] {
        tree.put(name, "much longer");
        fs::set_permissions(tree.at(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    fs::hard_link(tree.at("linked"), tree.at("twin")).unwrap();
    assert_eq!(
        ["script", "linked", "frozen"].map(|name| outcome(tree.write(name))),
        ["ok", "ok", "FS_READ_ONLY"]
    );
    assert_eq!(fs::metadata(tree.at("script")).unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(tree.read("twin").unwrap(), b"new");
    assert_eq!(files::read(&tree.ceiling, "frozen", 5, 4).unwrap(), b"long");
    assert_eq!(tree.glob("*"), ["frozen", "linked", "script", "twin"]);
}

#[test]
fn glob_matches_names_at_any_depth_and_paths_from_the_root() {
    let tree = Tree::new();
    for path in ["a.yml", ".ci/b.yml", ".ci/deep/c.yml", ".git/d.yml", "e.rs"] {
        tree.put(path, "");
    }
    tree.put(".ignore", "*.yml");
    assert_eq!(tree.glob("*.yml"), [".ci/b.yml", ".ci/deep/c.yml", "a.yml"]);
    assert_eq!(tree.glob(".ci/*.yml"), [".ci/b.yml"]);
    assert_eq!(tree.glob("./*.{yml,rs}"), ["a.yml", "e.rs"]);
    assert_eq!(tree.glob("**/deep/*"), [".ci/deep/c.yml"]);
    assert_eq!(tree.glob(tree.at("*.rs").to_str().unwrap()), ["e.rs"]);
    assert_eq!(tree.glob("absent/*"), [""; 0]);
}

#[test]
fn limited_searches_return_the_first_results_in_order() {
    let tree = Tree::new();
    let name = |n: u64| format!("d{:02}/f{:02}", n / 20, n % 20);
    for n in 0..400 {
        tree.put(&name(n), "hit\nhit\nhit\n");
        fs::File::open(tree.at(&name(n))).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(n)).unwrap();
    }
    let expected: Vec<_> = (0..10).map(|n| format!("{}:{}:hit", name(n / 3), n % 3 + 1)).collect();
    assert_eq!(tree.grep(&query("hit")), expected);
    assert!(tree.search(&TextQuery { max_matches: 1199, ..query("hit") }).unwrap().more);
    assert!(!tree.search(&TextQuery { max_matches: 1200, ..query("hit") }).unwrap().more);

    let cancel = CancellationToken::new();
    let newest = search::glob(&tree.ceiling, "f*", "", 2, &cancel).unwrap();
    assert_eq!((newest.paths, newest.total), (vec![name(399), name(398)], 400));
    cancel.cancel();
    assert_eq!(search::grep(&tree.ceiling, &query("hit"), &cancel), Err(Error::Cancelled));
}

#[test]
fn grep_reads_every_kind_of_text_and_skips_the_rest() {
    let tree = Tree::new();
    tree.put(".git/HEAD", "needle");
    tree.put(".gitignore", "ignored");
    tree.put("ignored", "needle");
    tree.put("binary", "needle\n\0");
    tree.put("src/crlf.rs", "\u{feff}needle\r\nneedles\r\n");
    tree.put("wide.txt", "\u{feff}needle\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let (crlf, wide) = ("src/crlf.rs:1:needle", "wide.txt:1:needle");
    assert_eq!(tree.grep(&query("^needle$")), [crlf, wide]);
    for (include, expected) in [("*.rs", crlf), ("src/*", crlf), ("!*.rs", wide)] {
        assert_eq!(tree.grep(&TextQuery { include: Some(include.into()), ..query("le$") }), [expected]);
    }
    assert_eq!(tree.grep(&TextQuery { path: "ignored".into(), ..query("needle") }), ["ignored:1:needle"]);
    assert_eq!(outcome(tree.search(&query("("))), "SEARCH_INVALID_PATTERN");
}

#[test]
fn a_huge_line_is_cut_around_its_match_and_later_lines_keep_their_numbers() {
    let tree = Tree::new();
    let filler = "語".repeat(3 << 20);
    tree.put("bundle", format!("first\n{filler}needle{filler}needle\nneedle\n"));
    assert_eq!(tree.grep(&query("needle")), ["bundle:2:語語語語語needle語語語語語", "bundle:3:needle"]);
}

#[test]
fn a_survey_follows_links_and_shows_nothing_hidden() {
    let tree = Tree::new();
    tree.put("Notes.md", "0123456789");
    tree.put("private", "hidden");
    tree.pipe("pipe");
    symlink("../outside", tree.at("folder")).unwrap();
    symlink("../secret", tree.at("peek")).unwrap();
    let entries = |path, only: &[String]| files::entries(&tree.ceiling, path, only);
    let kinds = [
        ("Notes.md", FileKind::File),
        ("folder", FileKind::Directory),
        ("peek", FileKind::Other),
        ("pipe", FileKind::Other),
    ];
    let kinds = kinds.map(|(name, kind)| (name.to_owned(), kind));
    assert_eq!(entries(".", &[]).unwrap(), kinds);
    assert_eq!(entries(".", &["notes.MD".into()]).unwrap(), kinds[..1]);
    assert!(matches!(entries("peek", &[]), Err(Error::Denied(_))));

    let paths = ["Notes.md", "peek/file", "pipe", "missing", "folder/file"].map(String::from);
    let (joined, read) = files::read_each(&tree.ceiling, &paths, 8, 1 << 20).unwrap();
    assert_eq!(joined, b"01234567outside");
    let sizes: Vec<_> = read.into_iter().map(|file| file.ok().map(|file| file.size)).collect();
    assert_eq!(sizes, [Some(10), None, None, None, Some(7)]);
}

#[test]
fn files_read_together_fare_as_each_does_alone() {
    let tree = Tree::new();
    tree.put("a/b/file", "deep");
    tree.put("a/file", "shallow");
    tree.put("private", "hidden");
    let links =
        [("a/up", "../private"), ("a/out", "../../outside"), ("a/peek", "../../secret"), ("same", "a")];
    for (name, target) in links {
        symlink(target, tree.at(name)).unwrap();
    }
    let names =
        ["b/file", "./file", "b//../file", "up", "out/file", "peek/file", "../private", "b", "none/file", ""];
    for folder in ["a", "same", "a/peek", "none"] {
        let paths = names.map(|name| format!("{folder}/{name}"));
        let read = |paths: &[String]| {
            let (joined, files) = files::read_each(&tree.ceiling, paths, 100, 1 << 20).unwrap();
            (joined, files.iter().map(|file| format!("{file:?}")).collect::<Vec<_>>())
        };
        let (bytes, files): (Vec<_>, Vec<_>) = paths.chunks(1).map(read).unzip();
        assert_eq!(read(&paths), (bytes.concat(), files.concat()));
    }
}

#[test]
fn a_hidden_path_is_hidden_however_it_is_spelt() {
    let tree = Tree::new();
    let workspace = tree.at("private").parent().unwrap().display().to_string();
    for (rest, is_readable) in [
        ("/private", false),
        ("//private/", false),
        ("/./private/a", false),
        ("/.private", true),
        ("/privates", true),
    ] {
        assert_eq!(tree.ceiling.can_read(format!("{workspace}{rest}").as_ref()), is_readable, "{rest}");
    }
}
