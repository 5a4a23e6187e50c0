//! `tenon run --output-schema`.

use serde_json::{Value, json};

use crate::support::{Rig, Run, Script, assert_contains};

fn counted() -> Value {
    json!({ "type": "object", "properties": { "count": { "type": "integer" } }, "required": ["count"] })
}

fn ask(rig: &Rig, schema: &Value, script: Script, flags: &[&str]) -> Run {
    rig.write("schema.json", format!("\u{feff}{schema:#}\r\n"));
    rig.script(script).run(&[&["run", "--output-schema", "schema.json", "count"], flags].concat())
}

#[test]
fn the_answer_is_what_the_model_gave_once_it_fitted() {
    let script = || {
        let wrong = Script::new().calls("structured_output", json!({ "count": "three" }));
        wrong.calls("structured_output", json!({ "count": 3 })).says("There are three.")
    };
    let run = ask(&Rig::new(), &counted(), script(), &[]);
    assert_eq!(run.answer(), r#"{"count":3}"#);
    assert_contains(&run.tool_texts()[0], "`count`");

    let run = ask(&Rig::new(), &counted(), script(), &["--json"]);
    let last: Value = serde_json::from_str(run.answer().lines().last().unwrap()).unwrap();
    assert_eq!(last, json!({ "type": "final", "text": r#"{"count":3}"#, "output": { "count": 3 } }));
}

#[test]
fn json_in_the_reply_is_checked_too() {
    let script = Script::new().says(r#"{"total": 3}"#).says("```json\n{\"count\": 3}\n```");
    let run = ask(&Rig::new(), &counted(), script, &[]);
    assert_eq!(run.answer(), r#"{"count":3}"#);
    assert_contains(&run.last_request().user_text(), "`count` is required");
}

#[test]
fn an_answer_need_not_be_an_object_and_its_references_still_hold() {
    let schema = json!({ "type": "array", "items": { "$ref": "#/$defs/name" }, "$defs": { "name": { "type": "string" } } });
    let wrong = Script::new().calls("structured_output", json!({ "value": [1] }));
    let run = ask(
        &Rig::new(),
        &schema,
        wrong.calls("structured_output", json!({ "value": ["a\u{9b}"] })).says("Done"),
        &[],
    );
    assert_eq!(run.answer(), r#"["a\u009b"]"#);
    assert!(run.tool_texts()[0].starts_with("Error: "));
}

#[test]
fn a_model_that_never_fits_fails_the_run_and_prints_nothing() {
    let run = ask(&Rig::new(), &counted(), Script::new().says("Three.").says("Three!").says("{}"), &[]);
    assert_contains(&run.assert_code(1).stderr, "no answer that fits the schema");
    assert_eq!((run.requests.len(), &*run.stdout), (3, ""));
}

#[test]
fn a_bad_schema_is_refused_before_a_session_is_made() {
    let rig = Rig::new();
    for (content, message) in [
        (None, "--output-schema schema.json"),
        (Some("{"), "it is not JSON"),
        (Some("true"), "a schema is an object"),
        (Some(r#"{"type": "object", "required": 5}"#), "its schema is invalid"),
        (Some(r#"{"$ref": "other.json"}"#), "its schema is invalid"),
    ] {
        if let Some(content) = content {
            rig.write("schema.json", content);
        }
        assert_contains(
            &rig.run(&["run", "--output-schema", "schema.json", "go"]).assert_code(2).stderr,
            message,
        );
    }
    assert!(rig.log_files().is_empty());
}
