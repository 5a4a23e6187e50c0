//! A conversation in the browser.

use serde_json::json;

use super::{Server, last_results};
use crate::support::{Reply, Rig, Script, assert_contains};

/// A GIF.
const PIXEL: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn a_task_shows_its_reasoning_diff_output_todos_and_answer_and_then_its_trajectory() {
    let rig = Rig::new();
    rig.write("joint.txt", "mortise\nglue\n");
    let todos = json!({ "todos": [{ "content": "Cut the tenon", "status": "in_progress" }] });
    rig.script(
        Script::new()
            .then(
                Reply::new().thinking("Look first.", "sig").call("read", json!({ "file_path": "joint.txt" })),
            )
            .calls("todo_write", todos)
            .calls("edit", json!({ "file_path": "joint.txt", "old_string": "glue", "new_string": "tenon" }))
            .calls("bash", json!({ "command": "tr a-z A-Z < joint.txt" }))
            .says("It is **joined**.\n\n| a | b |\n|---|---|\n| 1 | 2 |"),
    );
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await send('join them');
        await turns(1);
        assert.equal(await main.locator('.prose strong').innerText(), 'joined');
        assert.equal(await main.locator('.prose td').count(), 2);
        assert.match(await main.locator('.diff .removed').innerText(), /glue/);
        assert.match(await main.locator('.diff .added').innerText(), /tenon/);
        await see('MORTISE');
        await see('Cut the tenon', page.getByRole('region', { name: 'Todos' }));
        await click('Thinking');
        await see('Look first.');
        await see('join them', page.getByRole('navigation'));

        await click('Trajectory');
        await page.getByRole('option', { name: /tr a-z.*MORTISE/ }).click();
        const inspector = page.getByRole('complementary', { name: 'Inspector' });
        await see('Took', inspector);
        await click('What the model saw');
        await see('join them', inspector);
        assert.doesNotMatch(await inspector.textContent(), /MORTISE/);
        await page.getByRole('listbox').press('ArrowDown');
        await see('MORTISE', inspector);",
    );
    assert_eq!(rig.read("joint.txt"), "mortise\ntenon\n");
}

#[test]
fn an_approval_outlasts_a_reload_and_covers_one_call() {
    let rig = Rig::new();
    let call = json!({
        "command": "echo x >> ../outside", "sandbox_permissions": "danger-full-access", "justification": "it is outside",
    });
    rig.script(Script::new().calls("bash", call.clone()).calls("bash", call).says("Done."));
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await send('go');
        const approval = page.getByRole('region', { name: 'Approval' });
        await see('no sandbox', approval);
        await page.reload();
        await see('echo x >> ../outside', approval);
        await click('Allow once');
        await main.locator('.item:has(.call.completed) ~ .item .awaitingApproval').waitFor();
        await approval.locator('button:enabled', { hasText: 'Allow once' }).waitFor();
        await click('Refuse');
        await turns(1);",
    );
    assert_eq!(rig.read("../outside"), "x\n");
    assert_contains(&last_results(&rig)[1], "the user refused");
}

#[test]
fn a_plan_is_reviewed_and_a_question_answered() {
    let rig = Rig::new();
    let question = json!({ "id": "wood", "question": "Which wood?", "options": [{ "label": "Oak" }, { "label": "Ash" }] });
    rig.script(
        Script::new()
            .calls("ask_user_question", json!({ "questions": [question] }))
            .calls("exit_plan_mode", json!({ "plan": "# The plan\n\nCut *twice*." }))
            .says("Cutting."),
    );
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await field.pressSequentially('/pl');
        await page.getByRole('option', { name: '/plan' }).waitFor();
        await field.press('Tab');
        await field.press('Enter');
        await page.locator('.composer .badge', { hasText: 'Plan mode' }).waitFor();
        await send('make a table');
        await page.getByRole('radio', { name: 'Ash' }).check();
        await click('Answer');
        await page.locator('.ask em', { hasText: 'twice' }).waitFor();
        await page.getByRole('radio').first().check();
        await click('Answer');
        await turns(1);
        await gone('Plan mode', page.locator('.composer'));",
    );
    let results = last_results(&rig);
    assert_contains(&results[0], "Ash");
    assert_contains(&results[1], "approved the plan");
}

#[test]
fn a_reload_keeps_the_streaming_reply_the_queue_and_what_is_unsent_and_stop_ends_the_turn() {
    let rig = Rig::new();
    rig.script(
        Script::new().then(Reply::new().text("Half a **thought**").hang()).says("Steered.").says("Next."),
    );
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await send('first');
        await main.locator('.draft strong').waitFor();
        await send('afterwards', 'Alt+Enter');
        await see('Queued');
        await send('to the left');
        await see('Steering');
        await field.fill('not sent yet');
        await page.reload();
        await main.locator('.draft strong').waitFor();
        await see('afterwards');
        assert.equal(await field.inputValue(), 'not sent yet');
        await field.press('Escape');
        await see('Cancelled.');
        await see('Steered.');",
    );
    assert_contains(&rig.model.requests()[1].user_text(), "to the left");
}

#[test]
fn what_happens_while_the_connection_is_down_shows_once_it_is_back() {
    let rig = Rig::new();
    let waits = json!({ "command": "echo sawing$((1+1)); until [ -e go ]; do sleep 0.02; done" });
    rig.script(Script::new().calls("bash", waits).says("Finished unseen.").says("Heard."));
    let server = Server::start(&rig, &[]);
    let tab = server.tab();
    tab.run(
        "await send('work');
        await see('sawing2');
        await context.setOffline(true);
        await see('The connection is lost');
        await send('are you there');
        await see('Tenon cannot be reached', page);
        assert.equal(await field.inputValue(), 'are you there');",
    );
    rig.write("go", "");
    rig.model.wait_for_requests(2);
    tab.run(
        "await context.setOffline(false);
        await turns(1);
        await gone('The connection is lost');
        assert.equal(await main.getByText('Finished unseen.').count(), 1);
        await field.press('Enter');
        await see('Heard.');",
    );
}

#[test]
fn a_job_and_a_subagent_show_beside_the_chat_and_the_subagent_nests_in_the_trajectory() {
    let rig = Rig::new();
    rig.write("drawing.txt", "");
    let delegated = json!({ "description": "measure up", "prompt": "Measure.", "run_in_background": false });
    rig.script(
        Script::new()
            .calls("bash", json!({ "command": "sleep 600", "run_in_background": true }))
            .calls("subagent", delegated)
            .says("Forty millimetres.")
            .says("Measured."),
    );
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await field.pressSequentially('see @draw');
        await page.getByRole('option', { name: '@drawing.txt' }).click();
        await field.press('Enter');
        await turns(1);
        await see('sleep 600', page.getByRole('region', { name: 'Jobs' }));
        await click('Trajectory');
        await click('Subagent');
        await see('Forty millimetres.', main.locator('.record.nested'));
        await click('Chat');
        await follow('measure up');
        await see('A subagent');
        await see('Forty millimetres.');
        assert.equal(await field.count(), 0);
        assert.equal(await page.locator('.sessions .entry').count(), 1);",
    );
}

#[test]
fn a_message_that_is_sent_twice_is_delivered_once() {
    let rig = Rig::new();
    rig.script(Script::new().says("Once."));
    let server = Server::start(&rig, &[]);
    let session = server.perform(json!({}), "go");
    server.call("send", json!({ "session": session, "id": session, "text": "go" }));
    let inserted =
        rig.log().data_of("agent/inbox/spliced").iter().filter(|it| it["inserted"][0].is_object()).count();
    assert_eq!(inserted, 1);
}

#[test]
fn an_uploaded_image_reaches_the_model_and_any_other_file_its_tools() {
    let rig = Rig::new().env("ANTHROPIC_API_KEY", "key");
    let image = rig.write(rig.root.join("dot.gif"), PIXEL);
    let notes = rig.write(rig.root.join("my notes.txt"), "quarter-sawn");
    let read = |request: &crate::support::Request| {
        let text = request.user_text();
        let path = text.lines().find_map(|line| line.split_once("Attached file: ")).unwrap().1;
        Reply::new().call("read", json!({ "file_path": path }))
    };
    rig.script(Script::new().then_with(read).says("Seen."));
    let server = Server::start(&rig, &[]);
    server.tab().run(&format!(
        "await page.getByLabel('Model').selectOption({{ index: 1 }});
        await page.locator('#files').setInputFiles([{image:?}, {notes:?}]);
        await see('my notes.txt');
        await see('dot.gif');
        await send('look');
        await turns(1);
        await main.locator('.bubble img').evaluate((image) => image.decode());"
    ));
    let request = &rig.model.requests()[0];
    assert_eq!(request.header("x-api-key"), Some("key"));
    assert_contains(&json!(request.messages()).to_string(), "R0lGODlhAQAB");
    assert_contains(&last_results(&rig)[0], "quarter-sawn");
}

#[test]
fn settings_store_a_key_and_change_the_language_and_theme() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    rig.script(Script::new().says("Hello."));
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await follow('No provider has a key yet');
        const row = main.getByRole('listitem').filter({ hasText: 'DEEPSEEK_API_KEY' });
        await row.getByRole('button', { name: 'Add' }).click();
        await page.getByLabel('Key', { exact: true }).fill('sk-typed');
        await click('Save');
        await see('Stored', row);
        await follow('New session');
        await send('hi');
        await turns(1);

        await follow('Settings');
        await click('Dark');
        await click('中文');
        await page.reload();
        await see('外观');
        assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), 'dark');",
    );
    assert_eq!(rig.model.requests()[0].header("x-api-key"), Some("sk-typed"));
    assert!(!server.call("keys", json!({})).to_string().contains("sk-typed"));
    assert_eq!(server.post("key", r#"{"name":"UNUSED_KEY","value":"x"}"#).status, 400);
    server.call("key", json!({ "name": "DEEPSEEK_API_KEY", "value": null }));
    assert_eq!(rig.run(&["credentials", "list"]).answer(), "");
}

#[test]
fn a_phones_width_and_the_keyboard_alone_are_enough_and_typing_approves_nothing() {
    let rig = Rig::new();
    let command = format!("touch ../outside # {}", "long".repeat(60));
    let call = json!({ "command": command, "sandbox_permissions": "danger-full-access", "justification": "outside" });
    rig.script(Script::new().calls("bash", call).says(&format!("Done. {command}")).says("Noted."));
    let server = Server::start(&rig, &[]);
    let tab = server.tab();
    let helpers = "const { keyboard } = page;
        const fits = async (control) => {
            const { x, width } = await control.boundingBox();
            assert.ok(x >= 0 && x + width <= 390, `it spans ${x} to ${x + width}`);
            assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
        };
        const reach = async (control) => {
            await control.waitFor();
            for (let left = 60; !(await control.evaluate((it) => it === document.activeElement)); left--) {
                assert.ok(left > 0, `Tab never gets to ${control}`);
                await keyboard.press('Tab');
            }
            await fits(control);
        };
        const allow = page.locator('button:enabled', { hasText: 'Allow once' });";
    tab.run(&format!(
        "{helpers}
        await page.setViewportSize({{ width: 390, height: 844 }});
        await reach(field);
        await keyboard.type('go\\n');
        await allow.waitFor();
        await keyboard.type('y yes\\n');
        await see('y yes');
        await fits(allow);"
    ));
    assert!(!rig.root.join("outside").exists());
    tab.run(&format!(
        "{helpers}
        await reach(allow);
        await keyboard.press('Enter');
        await see('Done.');
        await fits(main.getByText('Done.').first());
        await reach(button('Sessions'));
        await keyboard.press('Enter');
        await reach(page.getByRole('searchbox'));
        await keyboard.press('Escape');
        await page.locator('#message:focus').waitFor();"
    ));
    assert!(rig.root.join("outside").exists());
}
