//! A skill's file as people write and save it.

use std::os::unix::fs::symlink;

use proptest::sample::select;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::{catalogs, listed, loading, skill, turn};
use crate::support::{Rig, Script, assert_contains, saved};

#[test]
fn front_matter_loads_whether_or_not_it_is_yaml() {
    let cases = [
        ("description: Ship it: fast", "Ship it: fast"),
        ("argument-hint: [env] [tag]\ndescription: Tags.", "Tags."),
        ("description: >-\n  Folded\n\n  Use when: needed\nlicense: MIT", "Folded Use when: needed"),
        ("description: |\n  Literal\n  lines\nmetadata:\n  name: other", "Literal lines"),
        ("description:\n  On the\n  next lines", "On the next lines"),
        ("description: \"Quoted \\\"and\\\" \\u00e9scaped\" # why", "Quoted \"and\" éscaped"),
        ("description: 'It''s single'", "It's single"),
        ("description: \"Fast\" mode for #12 and {this}", "\"Fast\" mode for #12 and {this}"),
        ("# a comment\n\nDescription:\tOther case  \n\nwhen_to_use: Always.", "Other case Always."),
        ("metadata:\n  description: inner\nallowed-tools:\n- Read\ndescription: Outer.", "Outer."),
        ("license: MIT", "The heading"),
    ];
    let rig = Rig::new();
    for (number, (header, _)) in cases.iter().enumerate() {
        rig.write(
            format!(".agents/skills/s{number:02}/SKILL.md"),
            format!("--- \n{header}\n---\n# The heading\n---\n"),
        );
    }
    assert_eq!(turn(&rig, &[]).stderr, "");
    let expected =
        cases.iter().enumerate().map(|(number, (_, description))| format!("s{number:02}: {description}"));
    assert_eq!(listed(&rig), expected.collect::<Vec<_>>());
}

#[test]
fn a_long_description_is_shortened_by_characters_and_never_dropped() {
    let rig = Rig::new();
    skill(&rig, ".agents/skills", "chinese", &"技".repeat(600));
    skill(&rig, ".agents/skills", "fits", &"技".repeat(500));
    skill(&rig, ".agents/skills", "latin", &"a".repeat(1_500));
    skill(&rig, ".agents/skills", "vast", &"b".repeat(20_000));
    assert_eq!(turn(&rig, &[]).stderr, "");
    let cut = |name: &str, character: &str| format!("{name}: {}…", character.repeat(499));
    assert_eq!(
        listed(&rig),
        [cut("chinese", "技"), format!("fits: {}", "技".repeat(500)), cut("latin", "a"), cut("vast", "b")]
    );
}

#[test]
fn a_skill_reads_alike_however_it_was_saved_and_named() {
    let rig = Rig::new();
    let ways = saved::every_way("---\ndescription: Ships, 快.\n---\n\nStep one.\nStep two.\n");
    for ((way, bytes), name) in ways.iter().zip(["SKILL.md", "skill.md", "Skill.MD"].into_iter().cycle()) {
        rig.write(format!(".claude/skills/{way}/{name}"), bytes);
    }
    let mut names: Vec<_> = ways.iter().map(|(way, _)| *way).collect();
    let run = rig.ask(loading(&names), "go");
    for text in run.tool_texts() {
        assert_eq!(text.split_once("\n\n").unwrap().1, "Step one.\nStep two.");
    }
    let mut lines = listed(&rig);
    lines.sort_by_key(|line| line.split(':').next().unwrap().to_owned());
    names.sort();
    assert_eq!(lines, names.iter().map(|name| format!("{name}: Ships, 快.")).collect::<Vec<_>>());
    assert_eq!(run.stderr, "");
}

#[test]
fn a_skill_may_be_one_file_lie_in_a_group_and_have_any_name() {
    let rig = Rig::new();
    rig.write(".dsh/skills/README.md", "About these skills.");
    rig.write(".dsh/skills/flat.md", "---\ndescription: One file.\n---\nsteps");
    rig.write(".dsh/skills/pdf/SKILL.md", "---\nname: \"PDF Forms 2.0\"\ndescription: Renamed.\n---\nsteps");
    skill(&rig, ".dsh/skills/team/backend", "部署", "In a group.");
    assert_eq!(turn(&rig, &[]).stderr, "");
    assert_eq!(listed(&rig), ["flat: One file.", "pdf-forms-2-0: Renamed.", "部署: In a group."]);
}

#[test]
fn each_skipped_skill_is_named_with_its_reason_to_person_and_model() {
    let rig = Rig::new();
    let root = rig.path(".agents/skills");
    skill(&rig, &root, "good", "Works.");
    rig.write(root.join("open/SKILL.md"), "---\ndescription: Never closed.\n");
    rig.write(root.join("empty/SKILL.md"), "\n");
    rig.write(root.join("binary/SKILL.md"), b"PK\x03\x04\0\0");
    rig.write(root.join("huge/SKILL.md"), "word ".repeat(60_000));
    rig.write(root.join("unsure/SKILL.md"), "---\ndisable-model-invocation: maybe\n---\nsteps");
    rig.write(root.join("misnamed/SKILL.md.txt"), "steps");
    rig.write(root.join("notes.md"), "steps");
    symlink("nowhere", root.join("dangling")).unwrap();
    let reasons = [
        "open/SKILL.md was skipped: its front matter has no closing `---`",
        "empty/SKILL.md was skipped: it is empty",
        "binary/SKILL.md was skipped: it is not text",
        "huge/SKILL.md was skipped: it is over 256 KiB",
        "unsure/SKILL.md was skipped: `disable-model-invocation` must be true or false",
        "misnamed was skipped: it has no SKILL.md",
        "notes.md was skipped: it has no front matter",
        "dangling was skipped: it is a link that leads nowhere",
    ];

    let run = rig.ask(loading(&["open"]), "go");
    reasons.iter().for_each(|reason| assert_contains(&run.stderr, reason));
    assert_eq!(rig.log().data_of("notice/show").len(), reasons.len());
    assert_eq!(listed(&rig), ["good: Works."]);
    assert_contains(&catalogs(&rig)[0], reasons[1]);
    assert_contains(&run.tool_texts()[0], reasons[0]);
}

#[test]
fn links_that_loop_end_the_search_and_the_rest_load() {
    let rig = Rig::new();
    skill(&rig, ".agents/skills", "good", "Works.");
    (0..20).for_each(|number| symlink(".", rig.path(format!(".agents/skills/loop-{number}"))).unwrap());
    assert_contains(&turn(&rig, &[]).stderr, "only its first 2000 entries are read");
    assert_eq!(listed(&rig), ["good: Works."]);
}

#[test]
fn any_jumble_of_front_matter_is_either_loaded_or_named_as_skipped() {
    let pieces = "---\n|---|\n|\r\n|\r|description|user-invocable|:|: |：| |\t|\"|'|\\|>-|#|技|é|\u{feff}|\0|true|words";
    let jumble = proptest::collection::vec(select(pieces.split('|').collect::<Vec<_>>()), 0..24);
    let (rig, mut runner) = (Rig::new(), TestRunner::deterministic());
    for number in 0..400 {
        let text = jumble.new_tree(&mut runner).unwrap().current().concat();
        let text = if number % 2 == 0 { format!("---\ndescription:{text}\n---\nsteps") } else { text };
        rig.write(format!(".agents/skills/s{number}/SKILL.md"), text);
    }
    let run = rig.ask(Script::new(), "/skills");
    for number in 0..400 {
        assert_eq!(run.answer().matches(&format!("/s{number}/SKILL.md")).count(), 1, "s{number}");
    }
    assert!(run.answer().contains("was skipped") && run.answer().contains(": steps\n"));
}
