//! Many sessions, and what is done to one as a whole.

use rustix::process::Signal;
use serde_json::json;

use super::{Server, last_results};
use crate::support::{Log, Reply, Rig, Script, assert_contains};

#[test]
fn a_fork_goes_its_own_way_and_a_rewind_restores_files() {
    let rig = Rig::new();
    let write = json!({ "file_path": "shelf.txt", "content": "pine" });
    rig.script(Script::new().says("One.").calls("write", write).says("Two.").says("Elsewhere."));
    let server = Server::start(&rig, &[]);
    let tab = server.tab();
    tab.run(
        "await send('first');
        await turns(1);
        await send('second');
        await turns(2);
        await button('Fork from here').first().click();
        await see('A fork');
        await send('instead');
        await see('Elsewhere.');
        assert.equal(await main.getByText('Two.').count(), 0);
        await follow('see the original');
        await see('Two.');",
    );
    let asked = rig.model.requests().last().unwrap().user_text();
    assert!(asked.contains("first") && asked.contains("instead") && !asked.contains("second"), "{asked}");
    assert_eq!(rig.read("shelf.txt"), "pine");
    tab.run("await click('Rewind to here'); await see('shelf.txt', page.getByRole('dialog')); await click('Rewind'); await see('A fork');");
    assert!(!rig.path("shelf.txt").exists());
    assert_eq!(rig.logs().len(), 3);
}

#[test]
fn stored_sessions_are_searched_renamed_exported_resumed_and_deleted() {
    let rig = Rig::new();
    rig.ask(Script::new().says("Use a dovetail."), "which joint").answer();
    rig.ask(Script::new().says("Linseed."), "which oil").answer();
    rig.script(Script::new().says("Still a dovetail."));
    let server = Server::start(&rig, &["--continue"]);
    let exported = server.tab().run(
        "await see('Linseed.');
        const list = page.getByRole('navigation');
        const menu = async (entry) => { await click('More'); await click(entry); };
        await page.keyboard.press('Control+k');
        await page.locator('#search:focus').fill('dovet');
        await gone('which oil', list);
        await follow('which joint');
        await see('Use a dovetail.');
        await page.getByRole('searchbox').fill('');
        await menu('Rename');
        await page.getByLabel('Title').fill('Drawers');
        await page.keyboard.press('Enter');
        await see('Drawers', list);
        await send('sure?');
        await turns(2);
        const download = page.waitForEvent('download');
        await menu('Export as Markdown');
        const exported = (await (await (await download).createReadStream()).toArray()).join('');
        await menu('Delete');
        await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
        await gone('Drawers', list);
        return exported;",
    );
    assert_contains(exported.as_str().unwrap(), "Still a dovetail.");
    assert_eq!(rig.logs().len(), 1);
}

#[test]
fn sessions_are_live_at_once_each_with_its_own_workspace_preset_and_permission() {
    let rig = Rig::new();
    let other = rig.write(rig.root.join("other/marker"), "").parent().unwrap().to_owned();
    let touch = json!({ "command": "touch made" });
    let script = Script::new().then(Reply::new().text("Busy").hang());
    rig.script(script.calls("bash", touch.clone()).says("Refused.").calls("bash", touch).says("Made."));
    let server = Server::start(&rig, &[]);
    let tab = server.tab();
    tab.run(&format!(
        "await send('stay busy');
        await main.locator('.draft').getByText('Busy').waitFor();
        await follow('New session');
        await page.getByTitle('Workspace', {{ exact: true }}).click();
        await page.getByLabel('full path').fill({other:?});
        await click('Use');
        await see({other:?});
        await page.getByLabel('Preset').selectOption('creative');
        await page.getByLabel('Permission').selectOption('read-only');
        await send('make it');
        await turns(1);
        await page.getByRole('navigation').getByRole('img', {{ name: 'Working' }}).waitFor();"
    ));
    let requests = rig.model.requests();
    assert!(
        !requests[0].tool_names().contains(&"plugin_mount")
            && requests[1].tool_names().contains(&"plugin_mount")
    );
    assert_contains(&last_results(&rig)[0], "Read-only");
    tab.run(
        "await page.getByLabel('Permission').selectOption('workspace-write');
        await click('Change');
        await page.getByRole('dialog').waitFor({ state: 'detached' });
        await send('again');
        await turns(2);",
    );
    assert!(other.join("made").exists() && !rig.path("made").exists());
}

#[test]
fn a_long_session_opens_at_its_end_and_a_compacted_span_shows_as_shadowed() {
    let rig = Rig::new();
    let lines = (0..70).map(|number| {
        Reply::new()
            .text(&format!("Cut number {number}."))
            .call("glob", json!({ "pattern": number.to_string() }))
    });
    rig.ask(lines.fold(Script::new(), Script::then).says("All cut."), "cut them").answer();
    rig.script(Script::new().says("They were cut."));
    let server = Server::start(&rig, &["--continue"]);
    server.tab().run(
        "await see('All cut.');
        assert.equal(await main.getByText('Cut number 0.').count(), 0);
        while ((await main.getByText('Cut number 0.').count()) === 0) await page.getByRole('log').evaluate((log) => log.scrollTo(0, 0));
        await send('/compact');
        await main.locator('.command-item').waitFor();
        assert.equal(await main.locator('.bubble').count(), 1);
        await click('Trajectory');
        await page.getByLabel('Filter records').fill('Cut number 0.');
        await page.getByRole('option', { name: /number 0.*shadowed/ }).click();
        await page.getByRole('button', { name: /^Record \\d/ }).click();
        await see('They were cut.', page.getByRole('complementary'));",
    );
}

#[test]
fn a_session_wakes_with_the_permission_that_it_had() {
    let rig = Rig::new();
    rig.script(Script::new().says("One.").says("Two."));
    let server = Server::start(&rig, &[]);
    let session = server.perform(json!({ "permission": "read-only" }), "look");
    server.call("close", json!({ "session": session }));
    assert_eq!(server.call("watch", json!({ "revision": 0 }))["agents"], json!([]));
    server.call("send", json!({ "session": session, "id": "again", "text": "look again" }));
    assert_eq!(server.call("watch", json!({ "revision": 0 }))["agents"][0]["permission"], "read-only");
}

#[test]
fn a_fork_of_a_read_only_session_cannot_write() {
    let rig = Rig::new();
    rig.script(Script::new().says("One.").calls("bash", json!({ "command": "touch made" })).says("Two."));
    let server = Server::start(&rig, &[]);
    let session = server.perform(json!({ "permission": "read-only" }), "look");
    let copy = &server.call("fork", json!({ "session": session }))["id"];
    server.call("send", json!({ "session": copy, "id": "again", "text": "make it" }));
    rig.model.wait_for_requests(3);
    assert_contains(&last_results(&rig)[0], "Read-only");
    assert!(!rig.path("made").exists());
}

#[test]
fn a_later_launch_takes_read_only_from_a_log_and_never_full_access() {
    for (permission, path) in [("read-only", "made"), ("danger-full-access", "../made")] {
        let rig = Rig::new();
        let touch = json!({ "command": format!("touch {path}") });
        rig.script(Script::new().says("One.").calls("bash", touch).says("Two."));
        rig.run(&["run", "--permission", permission, "look"]).answer();
        let server = Server::start(&rig, &[]);
        server.call("send", json!({ "session": rig.log().id(), "id": "again", "text": "make it" }));
        rig.model.wait_for_requests(3);
        assert_contains(&last_results(&rig)[0], "touch: ");
        assert!(!rig.path(path).exists());
    }
}

#[test]
fn a_subagents_session_is_not_listed_found_or_continued() {
    let rig = Rig::new();
    let task = json!({ "description": "measure", "prompt": "Measure the oak.", "run_in_background": false });
    rig.ask(Script::new().calls("subagent", task).says("Two feet.").says("It fits."), "fit the oak").answer();
    assert_eq!(rig.logs().len(), 2);
    let is_delegated = |log: &Log| !log.data_of("subagent/descriptor").is_empty();
    let (subagents, own): (Vec<_>, Vec<_>) = rig.logs().into_iter().partition(is_delegated);
    // So that it is the last written.
    Server::start(&rig, &[]).call("rename", json!({ "session": subagents[0].id(), "title": "measuring" }));
    let server = Server::start(&rig, &["--continue"]);
    assert_eq!(server.call("setup", json!({}))["session"], own[0].id());
    for query in ["", "oak"] {
        let listed = server.call("sessions", json!({ "query": query, "limit": 10 }));
        let ids: Vec<_> = listed.as_array().unwrap().iter().map(|summary| &summary["id"]).collect();
        assert_eq!(ids, [own[0].id()], "{query:?}");
    }
}

#[test]
fn a_signal_ends_the_server_and_leaves_a_sound_log() {
    let rig = Rig::new();
    rig.script(Script::new().then(Reply::new().text("Busy").hang()));
    let server = Server::start(&rig, &[]);
    let session = server.call("start", json!({}));
    server.call("send", json!({ "session": session, "id": "1", "text": "go" }));
    rig.model.wait_for_requests(1);
    server.running.signal(Signal::INT);
    server.running.finish().assert_code(130);
    assert_eq!(rig.log().data_of("turn/end")[0]["reason"]["kind"], "aborted");
    rig.run(&["session", "verify", "last"]).assert_code(0);
}

#[test]
fn a_rewind_restores_no_file_while_a_job_or_a_subagent_is_at_work() {
    use crate::support::cast::{Cast, MAIN};

    for (tool, arguments, named, stop) in [
        (
            "bash",
            json!({ "command": "sleep 600", "run_in_background": true }),
            "job bash-1",
            "/jobs kill all",
        ),
        ("subagent", json!({ "description": "plane", "prompt": "[a] Go." }), "plane", "/agents stop all"),
    ] {
        let rig = Rig::new();
        let cast = Cast::new()
            .calls(MAIN, "write", json!({ "file_path": "shelf.txt", "content": "pine" }))
            .calls(MAIN, tool, arguments)
            .then("a", crate::support::Reply::new().hang());
        let server = Server::start(rig.script(cast.says(MAIN, "Started.").script()), &[]);
        let session = server.perform(json!({}), "go");
        let rewind = json!({ "session": session, "turn": 0, "carryOut": true }).to_string();
        assert_contains(&server.post("restore", &rewind).body, named);
        assert!(rig.path("shelf.txt").exists());

        server.call("send", json!({ "session": session, "id": "stop", "text": stop }));
        crate::support::wait_until("the work has ended", || server.post("restore", &rewind).status == 200);
        assert!(!rig.path("shelf.txt").exists());
    }
}
