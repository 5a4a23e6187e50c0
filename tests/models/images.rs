//! Images in a prompt and from `read_image`.

use serde_json::{Value, json};

use super::across::MODELS;
use super::wire::{ask, calls, chat, chat_call, every_provider, request_to, says, with_models};
use crate::support::{Reply, Rig, Script, Terminal, assert_contains};

/// The header of a GIF of 2x3 pixels.
const GIF: &[u8] = b"GIF89a\x02\0\x03\0\0\0\0;\0";
const BASE64: &str = "R0lGODlhAgADAAAAADsA";
const LEFT_OUT: &str = "An image is left out here";

fn png(width: u32, height: u32) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR", &width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 2, 0, 0, 0]]
        .concat()
}

fn with_image() -> Rig {
    let rig = every_provider();
    rig.write("shot.png", GIF);
    rig
}

/// The image in each protocol of [`MODELS`].
fn spellings() -> [Value; 3] {
    let url = format!("data:image/gif;base64,{BASE64}");
    [
        json!({ "type": "image", "source": { "type": "base64", "media_type": "image/gif", "data": BASE64 } }),
        json!({ "type": "input_image", "image_url": url, "detail": "auto" }),
        json!({ "type": "image_url", "image_url": { "url": url } }),
    ]
}

#[test]
fn an_image_goes_with_the_task_typed_by_its_content_and_outlives_its_file() {
    let places = ["/messages/0/content", "/input/0/content", "/messages/1/content"];
    for ((model, image), place) in MODELS.into_iter().zip(spellings()).zip(places) {
        let rig = with_image();
        request_to(&rig, model, &["--image", "shot.png"]);
        std::fs::remove_file(rig.path("shot.png")).unwrap();
        let request = request_to(&rig, model, &["--continue"]);
        assert!(
            request.body.pointer(place).unwrap().as_array().unwrap().contains(&image),
            "{}",
            request.text
        );
        assert_contains(&request.text, "shot.png, 2x3");
    }
}

#[test]
fn read_image_answers_inside_the_result_where_the_protocol_allows() {
    let places = ["/messages/2/content/0/content/1", "/input/2/output/1"];
    for ((model, image), place) in MODELS.into_iter().zip(spellings()).zip(places) {
        let read = calls(model, "a", "read_image", &json!({ "file_path": "shot.png" }));
        let run = ask(&with_image(), model, &[], [read, says(model, "Seen.")]);
        assert_eq!(run.assert_code(0).last_request().body.pointer(place), Some(&image));
    }
}

#[test]
fn in_chat_a_tools_image_follows_all_the_results_in_a_user_message() {
    let both = [
        chat_call("a", "read_image", r#"{"file_path":"shot.png"}"#),
        chat_call("b", "glob", r#"{"pattern":"*"}"#),
    ];
    let run = ask(
        &with_image(),
        MODELS[2],
        &[],
        [chat(&[json!({ "tool_calls": both })], "stop"), says(MODELS[2], "Seen.")],
    );
    let messages = &run.last_request().messages()[3..];
    assert_eq!(messages.iter().map(|message| &message["role"]).collect::<Vec<_>>(), ["tool", "tool", "user"]);
    assert!(messages[0]["content"].is_string());
    assert_eq!(messages[2]["content"][1], spellings()[2]);
}

#[test]
fn a_model_that_takes_no_images_is_told_that_one_is_missing() {
    let rig = with_models(with_image(), json!({ "vllm/blind": { "images": false } }));
    assert_contains(&request_to(&rig, "deepseek/deepseek-flash", &["--image", "shot.png"]).text, BASE64);
    for model in ["deepseek/deepseek-v4-pro", "vllm/blind"] {
        let request = request_to(&rig, model, &["--continue"]);
        assert!(request.text.contains(LEFT_OUT) && !request.text.contains(BASE64));
    }
}

#[test]
fn an_image_that_the_server_refuses_is_left_out_once_and_the_turn_goes_on() {
    let refusal = || Reply::error(400, "Could not process image");
    let run = ask(&with_image(), MODELS[0], &["--image", "shot.png"], [refusal(), says(MODELS[0], "Done.")]);
    assert_contains(&run.assert_code(0).stderr, "Could not process image");
    assert!(run.last_request().text.contains(LEFT_OUT) && !run.last_request().text.contains(BASE64));
    let run = ask(&with_image(), MODELS[0], &["--image", "shot.png"], [refusal(), refusal()]);
    assert_eq!(run.assert_code(1).requests.len(), 2);
}

#[test]
fn an_unfit_file_is_refused_with_the_fix_by_the_flag_and_by_the_tool() {
    let rig = Rig::new();
    rig.write("notes.png", "only some plain text");
    rig.write("cut.png", &png(1, 1)[..14]);
    rig.write("wide.png", png(4_097, 10));
    rig.write("heavy.png", [png(9, 9), vec![0; 3_750_000]].concat());
    rig.write(rig.home.join("credentials/HIDDEN"), GIF);
    let hidden = rig.home.join("credentials/HIDDEN");
    for (file, told) in [
        ("missing.png", "missing.png"),
        (".", "regular file"),
        ("notes.png", "is not a PNG, JPEG, GIF or WebP"),
        ("cut.png", "cut short"),
        ("wide.png", "4097x10 pixels"),
        ("heavy.png", "scale it down"),
        (hidden.to_str().unwrap(), "the sandbox hides"),
    ] {
        let run = rig.run(&["run", "--image", file, "look"]);
        assert_contains(&run.assert_code(2).stderr, told);
        assert!(run.requests.is_empty());
        let run =
            rig.ask(Script::new().calls("read_image", json!({ "file_path": file })).says("No."), "look");
        assert!(run.tool_results()[0].is_error);
        assert_contains(&run.tool_texts()[0], if file == "." { "folder" } else { told });
    }
}

#[test]
fn the_largest_image_passes_but_not_twice_in_one_message() {
    let rig = Rig::new();
    let mut largest = png(4_096, 4_096);
    largest.resize(3_750_000, 0);
    rig.write("big.png", largest);
    let read = || Reply::new().call("read_image", json!({ "file_path": "big.png" }));
    let twice = read().call("read_image", json!({ "file_path": "big.png" }));
    let run = ask(&rig, "deepseek/m", &["--image", "big.png"], [twice, Reply::new().text("Seen.")]);
    assert_eq!(run.assert_code(0).last_request().text.matches("image/png").count(), 3);
    let run = rig.run(&["run", "--image", "big.png", "--image", "big.png", "look"]);
    assert_contains(&run.assert_code(2).stderr, "bytes in all");
}

#[test]
fn at_the_prompt_an_image_goes_with_the_next_message_alone() {
    let rig = with_image();
    rig.write("my shot.gif", GIF);
    rig.script(Script::new().says("First.").says("Second."));
    let mut terminal = Terminal::start(&rig, &["--image", "shot.png"]);
    for (line, answer) in [("/image 'my shot.gif'", "next message"), ("one", "First."), ("two", "Second.")] {
        terminal.expect("tenon> ").press(line).press("\n").expect(answer);
    }
    assert!(rig.model.requests().iter().all(|request| request.text.matches(BASE64).count() == 2));
}
