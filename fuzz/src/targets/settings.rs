//! Configuration, rules and components.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenon_config::{Composition, Library};

use crate::Target;
use crate::input::{text, texts};
use crate::sources::schedule::Rule;
use crate::sources::{command, expansion, git_config, sections};

pub const PATCH: Target = Target {
    name: "patch",
    words: "{ a: ¦}¦[¦]¦, ¦: ¦\n    b: ¦\n    - ¦\n      ¦- ¦? ¦\"¦'¦\\¦\\x7f¦\\u2028¦\\N¦|\n      ¦>¦#¦&x ¦*x ¦!!str ¦~¦1¦1e999¦0x1¦true¦${env:V}¦${env:¦:-¦$¦---¦\n  grants: ¦\n  budget: ¦\n- insert: ¦{ http: ¦{ id: b, name: p }",
    check: |input| {
        thread_local!(static HOME: tempfile::TempDir = tempfile::tempdir().unwrap());
        let compose = |patch: &str| {
            let home = HOME.with(|home| home.path().to_owned());
            fs::write(home.join("patch.yml"), patch).unwrap();
            let files = &[("profiles/p.yml", "patch: [{ insert: [{ id: a, name: p }] }]")];
            let mut composition =
                Composition::load(Library { files, plugins: vec!["p"], home }, "p").unwrap();
            composition.patch(None, &[])?;
            let rows = composition.rows(&|name| (name == "V").then(|| "x\", y: [${env:V}".into()))?;
            tenon_config::Result::Ok((rows, composition.to_string()))
        };
        let Ok((rows, dump)) = compose(&format!("- id: a\n  config: {}", text(input))) else { return };
        if let ([row], Some(start)) = (&rows[..], dump.find("- id: a\n")) {
            let again = compose(&dump[start..]).map(|(rows, _)| rows[0].config.clone());
            assert_eq!(again, Ok(row.config.clone()), "the dump reads otherwise:\n{dump}");
        }
    },
};

pub const VARIABLES: Target = Target {
    name: "variables",
    words: "${¦${V}¦${U:-¦env:¦}¦\"¦\\¦$¦,",
    check: |input| {
        let [around, value] = texts(input);
        let file = json!([around, "<${V}>", around]).to_string();
        let expanded = expansion::expand(&file, &|name| (name == "V").then(|| value.clone())).text;
        let expanded: Vec<Value> = serde_json::from_str(&expanded).expect("a value left its string");
        assert_eq!((expanded.len(), &expanded[1]), (3, &json!(format!("<{value}>"))));
    },
};

pub const COMMAND: Target = Target {
    name: "command",
    words: "git¦ push¦rm ¦/bin/¦sudo ¦env ¦a=b ¦'¦\"¦''¦\\¦\\\n¦;¦ && ¦|¦ 2>&1¦ >/dev/null¦>¦$(¦)¦`¦#¦,",
    check: |input| {
        let script = text(input);
        command::operands(&script);
        let Some(commands) = command::certain(&script) else { return };
        let quote = |word: &String| format!("'{}'", word.replace('\'', r#"'"'"'"#));
        let quoted = commands.iter().map(|words| words.iter().map(quote).collect::<Vec<_>>().join(" "));
        assert_eq!(command::certain(&quoted.collect::<Vec<_>>().join(";")).as_ref(), Some(&commands));

        // What a rule denies stays denied where the script cannot be read with certainty.
        let Some(pattern) = commands.iter().find(|words| words[0].contains(char::is_alphanumeric)) else {
            return;
        };
        for hidden in [format!("{script}\necho $x"), format!("({script})"), format!("env {script}")] {
            assert!(command::may_run(&hidden, pattern), "{pattern:?} passes in {hidden:?}");
        }
    },
};

pub const SCHEDULE: Target = Target {
    name: "schedule",
    words: "\x1f¦* ¦* * * *¦0 ¦30 2 ¦31 ¦29 2 ¦*/¦-¦,¦0¦7¦60¦L¦W¦#¦?¦MON¦@daily¦02:30¦23:59:60¦.5¦2027-03-28¦9999-12-31¦T00:00:00Z",
    check: |input| {
        let [text, date] = texts(input);
        // Half an hour before the clocks of Berlin go back, and just after.
        for now in
            ["2027-10-31T00:30:00.5Z", "2027-10-31T01:10:00Z"].map(|it| it.parse::<Timestamp>().unwrap())
        {
            let time_zone = "Europe/Berlin";
            for arguments in [
                json!({ "cron": { "expression": text, "time_zone": time_zone } }),
                json!({ "daily": { "time": text, "time_zone": time_zone } }),
                json!({ "at": { "date": date, "time": text, "time_zone": time_zone } }),
                json!({ "at": text }),
            ] {
                let Ok(Some(rule)) = Rule::among(serde_json::from_value(arguments).unwrap()) else {
                    continue;
                };
                let Ok(first) = rule.first(now, 60) else { continue };
                rule.show(first);
                assert!(first > now && rule.following(first, first).is_none_or(|next| next > first));
                assert!(rule.following(now, now).is_none_or(|next| next > now));
            }
        }
    },
};

pub const GIT_CONFIG: Target = Target {
    name: "git-config",
    words: "[core]\n¦[user]\n¦[remote \"o\"]\n¦[¦]¦\"¦\\¦name = ¦bare = ¦url = ¦pager = run\n¦=¦#¦;",
    check: |input| {
        let text = text(input);
        let kept = git_config::disarm(&text).unwrap_or(text);
        assert_eq!(git_config::disarm(&kept), None, "it is not yet harmless: {kept:?}");
        assert!(!kept.lines().any(|line| line.trim_start().starts_with("pager") || line.contains('\\')));
    },
};

pub const SECTIONS: Target = Target {
    name: "sections",
    words: "\0\x02\x01n¦\x01\x08\0asm\x01\0\0\0¦\x04\x08\0asm\x0d\0\x01\0¦\0asm\x01\0\0\0¦\0asm\x0d\0\x01\0¦\x0a\x01\0¦\0¦\x01¦\x04",
    check: |input| {
        let wasm = [b"\0asm\x0d\0\x01\0", input].concat();
        let added = [&wasm[..], b"\0\x03\x01nx"].concat();
        if let Some(digest) = sections::code_digest(&wasm) {
            assert_eq!(sections::code_digest(&added), Some(digest), "a custom section changed the code");
            assert!(sections::added_to(&wasm, &[added.clone().into()]).is_some());
        }
        if let Ok(before) = sections::custom(&wasm) {
            assert_eq!(sections::custom(&added).map(|after| after.len()), Ok(before.len() + 1));
        }
    },
};
