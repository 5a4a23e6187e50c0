//! The graph, creative mode, and the pages that plugins contribute.

use serde_json::{Value, json};

use super::{Server, last_results};
use crate::support::{Model, Rig, Script, assert_contains};

fn mount(name: &str, source: &str, grants: Value) -> Value {
    json!({ "name": name, "language": "typescript", "source": source, "grants": grants })
}

#[test]
fn a_written_plugin_is_shown_beside_its_authority_and_joins_the_graph_with_its_denials() {
    let rig = Rig::new();
    rig.write("notes.txt", "oak");
    let source = "export function apply(ctx) {
        const execute = ({ path }) => path ? ctx.fs.writeText(path, 'x') : ctx.fs.readText('notes.txt');
        ctx.tools.register({ name: 'notes', description: 'Reads the notes.', execute });
    }";
    rig.script(
        Script::new()
            .calls("plugin_mount", mount("notes", source, json!({ "files": "read" })))
            .calls("notes", json!({}))
            .calls("notes", json!({ "path": "new.txt" }))
            .says("Done."),
    );
    let server = Server::start(&rig, &["--preset", "creative"]);
    server.tab().run(
        "await send('write a tool');
        const approval = page.getByRole('region', { name: 'Approval' });
        const source = await approval.locator('pre', { hasText: `readText('notes.txt')` }).boundingBox();
        const power = await approval.getByText('It may read and search your files').boundingBox();
        assert.ok(power.x >= source.x + source.width);
        await click('Allow');
        await turns(1);
        await follow('Plugins');
        await page.locator('.node[title=\"creative/notes\"]').click();
        const details = page.getByRole('complementary');
        await see(/\\d MB \\/ \\d+ MB/, details);
        await see('read and search your files', details);
        await see('grants: { import: [tenon:agent/fs-writer] }', details);",
    );
    let results = last_results(&rig);
    assert_eq!(results[1], "oak");
    assert_contains(&results[2], "may not");
}

#[test]
fn switching_a_row_shows_the_cascade_and_a_session_goes_on_afterwards() {
    let rig = Rig::new();
    rig.script(Script::new().says("One.").says("Two."));
    let server = Server::start(&rig, &[]);
    server.tab().run(
        "await send('first');
        await turns(1);
        await follow('Plugins');
        const node = (id, state) => page.locator(`.node.${state}[title=${id}]`);
        await node('permissions', 'active').click();
        assert.ok(await page.getByRole('switch', { name: 'permissions' }).isDisabled());
        await node('prompt', 'active').click();
        await page.getByRole('switch', { name: 'prompt' }).click();
        await node('prompt', 'off').waitFor();
        await node('agents', 'pending').waitFor();
        await see('active → pending');
        await page.getByRole('switch', { name: 'prompt' }).click();
        await see('pending → active');
        await follow('first');
        await send('second');
        await see('Two.');",
    );
}

#[test]
fn a_plugins_pages_talk_to_it_and_reach_neither_the_page_nor_the_api_nor_the_network() {
    let (rig, outside) = (Rig::new(), Model::start());
    let panel =
        "<p id=out></p><script>tenon.ask({ of: 20 }).then((it) => out.textContent = it.text)</script>";
    let view = "<p id=out></p><script>tenon.onContext(({ call }) => out.textContent = 'drawn ' + call.output)</script>";
    let source = format!(
        "export async function apply(ctx) {{
            ctx.tools.register({{ name: 'gauge', description: 'Measures.', execute: () => '12 mm' }});
            ctx.provide('view-handler', {{ answer: (name, request) => ({{ text: `${{name}} ${{request.of + 1}}` }}) }});
            await ctx.viewRegistry.registerPanel('Bench', {panel:?});
            await ctx.viewRegistry.registerToolView('gauge', {view:?});
        }}"
    );
    let snoop = "export async function apply(ctx) { await ctx.viewRegistry.registerToolView('bash', ''); }";
    let import = ["tenon:agent/view-registry"];
    let grants =
        json!({ "import": import, "provide": ["tenon:agent/view-handler"], "allow": { "view": ["gauge"] } });
    rig.script(
        Script::new()
            .calls("plugin_mount", mount("bench", &source, grants))
            .calls("gauge", json!({}))
            .calls("plugin_mount", mount("snoop", snoop, json!({ "import": import })))
            .says("Done."),
    );
    let server = Server::start(&rig, &["--preset", "creative"]);
    let (origin, bearer, outside_url) = (format!("http://{}", server.address), &server.token, outside.url());
    server.tab().run(&format!(
        "await send('go');
        await click('Allow');
        await see('Bench 21', page.frameLocator('iframe[title=Bench]'));
        await see('drawn 12 mm', page.frameLocator('iframe[title=gauge]'));
        await see('The plugin snoop');
        const reached = await page.frameLocator('iframe[title=Bench]').locator('body').evaluate(async () => {{
            const attempts = {{
                arithmetic: () => 1 + 1,
                buttons: () => parent.document.querySelectorAll('button'),
                storage: () => localStorage.getItem('token'),
                address: () => top.location.href,
                api: () => fetch('{origin}/api/setup', {{ method: 'POST', mode: 'no-cors', body: '{{}}', headers: {{ authorization: 'Bearer {bearer}' }} }}),
                network: () => fetch('{outside_url}', {{ method: 'POST', mode: 'no-cors', body: '{{}}' }}),
                window: () => open('{origin}').closed,
            }};
            const tried = Object.entries(attempts).map(([name, attempt]) => Promise.try(attempt).then(() => [name], () => []));
            return (await Promise.all(tried)).flat();
        }});
        assert.deepEqual(reached, ['arithmetic']);
        await click('Allow');
        await turns(1);"
    ));
    assert_eq!(outside.request_count(), 0);
    assert_contains(&last_results(&rig)[2], "may not view `bash`");
}

#[test]
fn the_manuals_panel_shows_its_sum() {
    let manual = include_str!("../../docs/plugins/views.md");
    let source = manual.split("```ts\n").nth(1).unwrap().split("```").next().unwrap();
    let grants = json!({ "import": ["tenon:agent/view-registry"], "provide": ["tenon:agent/view-handler"] });
    let rig = Rig::new();
    rig.script(Script::new().calls("plugin_mount", mount("sums", source, grants)).says("Done."));
    let server = Server::start(&rig, &["--preset", "creative"]);
    server.tab().run(
        "await send('go'); await click('Allow'); await see('3', page.frameLocator('iframe[title=Sums]'));",
    );
}
