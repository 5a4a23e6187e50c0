//! Journals on a real file system, through crashes and damage.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tenon_os::store::{self, Access, Database, Journal, Statement, Value};
use tenon_os::{Error, Result};

const TEXTS: [&str; 3] = ["header\n", "語 and again and again and again and again\n", "last\n"];

/// The bytes of a journal of `TEXTS`, and where each frame ends.
fn written(root: &Path) -> (Vec<u8>, [usize; 3]) {
    let mut journal = Journal::open(root, "log", Access::Create).unwrap();
    let ends = TEXTS.map(|text| {
        journal.append(text).unwrap();
        fs::metadata(root.join("log")).unwrap().len() as usize
    });
    (fs::read(root.join("log")).unwrap(), ends)
}

fn read_all(root: &Path) -> Result<String> {
    let mut journal = Journal::open(root, "log", Access::Read)?;
    std::iter::from_fn(|| journal.read().transpose()).collect()
}

fn code<T>(result: Result<T>) -> String {
    match result {
        Ok(_) => "ok".into(),
        Err(Error::Failed { code, .. }) => code,
        Err(Error::Denied(_)) => "denied".into(),
        Err(other) => other.to_string(),
    }
}

#[test]
fn a_crash_at_any_byte_keeps_the_whole_frames_and_appending_goes_on() {
    let root = tempfile::tempdir().unwrap();
    let (bytes, ends) = written(root.path());
    for cut in 0..=bytes.len() {
        let whole = ends.iter().filter(|&&end| end <= cut).count();
        let padded = ends.get(whole).copied().unwrap_or(cut + 9);
        for length in [cut, padded] {
            let mut torn = bytes[..cut].to_vec();
            torn.resize(length, 0);
            fs::write(root.path().join("log"), torn).unwrap();
            let kept = TEXTS[..whole].concat();
            assert_eq!(read_all(root.path()).unwrap(), kept, "cut at {cut}");
            Journal::open(root.path(), "log", Access::Append).unwrap().append("next\n").unwrap();
            let decoded = zstd::decode_all(fs::File::open(root.path().join("log")).unwrap()).unwrap();
            assert_eq!(String::from_utf8(decoded).unwrap(), kept + "next\n", "cut at {cut}");
        }
    }
}

#[test]
fn damage_before_the_last_frame_is_reported_and_never_cut_off() {
    let root = tempfile::tempdir().unwrap();
    let (bytes, ends) = written(root.path());
    for at in 0..ends[1] {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0xFF;
        fs::write(root.path().join("log"), &damaged).unwrap();
        let mut journal = Journal::open(root.path(), "log", Access::Append).unwrap();
        if at >= ends[0] {
            assert_eq!(journal.read().unwrap().as_deref(), Some(TEXTS[0]));
        }
        assert_eq!([code(journal.read()), code(journal.append("x"))], ["CORRUPT"; 2], "byte {at}");
        assert_eq!(fs::read(root.path().join("log")).unwrap(), damaged);
    }
}

#[test]
fn a_long_journal_comes_in_batches_and_frames_of_other_writers_are_read() {
    let root = tempfile::tempdir().unwrap();
    let text: String =
        (0..60_000u64).map(|n| format!("{:x}\n", n.wrapping_mul(0x9E37_79B9_7F4A_7C15))).collect();
    fs::write(root.path().join("log"), zstd::encode_all(text.as_bytes(), 1).unwrap()).unwrap();
    let mut journal = Journal::open(root.path(), "log", Access::Append).unwrap();
    (0..4).for_each(|_| journal.append(&text).unwrap());
    assert!(journal.read().unwrap().unwrap() == text);
    assert!(journal.read().unwrap().unwrap().len() <= 2 * text.len());
    assert!(read_all(root.path()).unwrap() == text.repeat(5));
}

#[test]
fn a_journal_is_private_and_has_one_writer_at_a_time() {
    let home = tempfile::tempdir().unwrap();
    let root = home.path().join("store");
    let open = |access| Journal::open(&root, "a/log", access);
    assert_eq!(store::entries(&root, "a").unwrap(), []);
    assert_eq!(code(open(Access::Append)), "NOT_FOUND");

    let mut writer = open(Access::Create).unwrap();
    assert_eq!(code(open(Access::Read)), "NOT_FOUND");
    writer.append("first\n").unwrap();
    let mode = |path| fs::metadata(root.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(""), mode("a"), mode("a/log")], [0o700, 0o700, 0o600]);
    assert_eq!(store::entries(&root, "a").unwrap()[0].name, "log");
    assert_eq!([code(open(Access::Create)), code(open(Access::Append))], ["ALREADY_EXISTS", "LOCKED"]);
    assert_eq!(code(open(Access::Read).unwrap().append("x")), "denied");
    drop(writer);
    assert_eq!(code(open(Access::Append)), "ok");
}

#[test]
fn paths_cannot_leave_the_store() {
    let home = tempfile::tempdir().unwrap();
    let root = home.path().join("store");
    for path in ["../log", "a/../../log", home.path().join("log").to_str().unwrap()] {
        assert_eq!(code(Journal::open(&root, path, Access::Create)), "denied");
        assert_eq!(code(store::entries(&root, path)), "denied");
        assert_eq!(code(store::survey(&root, "", path)), "denied");
        assert_eq!(code(store::remove(&root, path)), "denied");
        assert_eq!(code(Database::open(&root, path)), "denied");
    }
    for itself in ["", ".", "./"] {
        assert_eq!([code(store::remove(&root, itself)), code(Database::open(&root, itself))], ["denied"; 2]);
    }
}

#[test]
fn a_whole_last_frame_with_a_wrong_checksum_is_damage() {
    let root = tempfile::tempdir().unwrap();
    let (mut bytes, ends) = written(root.path());
    bytes[ends[2] - 6] ^= 1;
    fs::write(root.path().join("log"), &bytes).unwrap();
    assert_eq!(code(Journal::open(root.path(), "log", Access::Append).unwrap().append("x")), "CORRUPT");
}

#[test]
fn a_mark_holds_until_the_journal_is_replaced() {
    let root = tempfile::tempdir().unwrap();
    let open = |access| Journal::open(root.path(), "log", access).unwrap();
    let mut writer = open(Access::Create);
    writer.append("one\n").unwrap();
    let mark = writer.mark().unwrap();
    writer.append("two\n").unwrap();
    let mut reader = open(Access::Read);
    assert!(reader.skip_to(&mark));
    assert_eq!(reader.read().unwrap().as_deref(), Some("two\n"));

    open(Access::Replace).append("eno\n").unwrap();
    let mut reader = open(Access::Read);
    assert!(!reader.skip_to(&mark) && !reader.skip_to("18446744073709551615:0") && !reader.skip_to(""));
    assert_eq!(reader.read().unwrap().as_deref(), Some("eno\n"));
}

#[test]
fn a_survey_stamps_the_file_of_each_folder() {
    let root = tempfile::tempdir().unwrap();
    for number in 0..2_500 {
        fs::create_dir(root.path().join(number.to_string())).unwrap();
        if number % 7 == 1 {
            fs::write(root.path().join(format!("{number}/log")), vec![0; number]).unwrap();
        }
    }
    fs::write(root.path().join("no folder"), "").unwrap();
    let found = store::survey(root.path(), "", "log").unwrap();
    assert_eq!(found.len(), 2_500);
    for (name, stamp) in found {
        assert_eq!(stamp.map(|stamp| stamp.size), name.parse().ok().filter(|number| number % 7 == 1));
    }
}

fn sql(sql: &str) -> Statement {
    Statement { sql: sql.into(), parameters: Vec::new() }
}

#[test]
fn a_database_searches_text_and_a_failed_transaction_changes_nothing() {
    let root = tempfile::tempdir().unwrap();
    let mut database = Database::open(root.path(), "a/notes").unwrap();
    let add = |text: &str| Statement {
        parameters: vec![text.to_owned().into()],
        ..sql("INSERT INTO notes VALUES (?)")
    };
    database.transact(&[sql("CREATE VIRTUAL TABLE notes USING fts5(text)"), add("oak'); beam")]).unwrap();
    assert_eq!(code(database.transact(&[add("oak peg"), sql("nonsense")])), "SQL");

    let found = database.query(&sql("SELECT text FROM notes('oak')")).unwrap();
    assert_eq!(found, [[Value::Text("oak'); beam".into())]]);
    assert_eq!(fs::metadata(root.path().join("a/notes")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_statement_reaches_no_other_file_and_has_limits() {
    let root = tempfile::tempdir().unwrap();
    let mut database = Database::open(&root.path().join("store"), "notes").unwrap();
    let outside = root.path().join("outside");
    for statement in [
        "ATTACH '@' AS other",
        "VACUUM INTO '@'",
        "PRAGMA temp_store_directory = '@'",
        "SELECT load_extension('@')",
    ] {
        let statement = sql(&statement.replace('@', outside.to_str().unwrap()));
        assert_eq!(code(database.query(&statement)), "denied", "{}", statement.sql);
    }
    assert!(!outside.exists());
    let endless = "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT zeroblob(100000) FROM n";
    for statement in [endless, "SELECT randomblob(100000000)"] {
        assert_eq!(code(database.query(&sql(statement))), "TOO_LARGE");
    }
}
