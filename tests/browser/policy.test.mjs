import assert from "node:assert/strict";
import { test } from "node:test";

import { wrapRecorder } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { choose, focusEditor, open, settled, tab } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

const PLAIN = "# Mine.\nversion: 1\n\n# The end.\n";

test("the policy in a browser", async (t) => {
  const box = scratch(t);
  box.policy(PLAIN);
  const page = await browse(t, box, await serve(box));
  const saved = () => box.read(".agent-firewall/policy.yaml");
  const editorText = () => page.text(".cm-content");
  const isDirty = () => page.tab.getByText("Unsaved changes", { exact: true }).isVisible();
  async function editOutside(yaml, shown) {
    box.policy(yaml);
    await until(async () => (await editorText()).includes(shown), `the editor to show ${shown}`);
  }
  async function type(text) {
    await focusEditor(page);
    await page.keys(["Control", "End"]);
    await page.tab.keyboard.insertText(text);
  }
  async function save() {
    await page.press("Review and save…");
    await page.press("Save policy");
    await until(async () => !(await isDirty()));
  }
  async function list(server, names, delay) {
    const tools = names.map((name) => ({ name, inputSchema: { type: "object" } }));
    const peer = wrapRecorder(box, { flags: ["--name", server], script: { "tools/list": { tools, delay } } });
    await peer.request("tools/list", {});
    await peer.end();
  }
  await open(page, "policy");

  await t.test("completion comes from the parser's own types", async () => {
    await tab(page, "yaml");
    for (const [typed, offered] of [
      ["roles:\n  - role: ", /code[^]*command/],
      ["servers:\n  db:\n    inspection:\n      ", /excerpt\s*Log the suspicious passage/],
      ["rules:\n  rm_rf: ", /ask[^]*block[^]*flag[^]*off/],
    ]) {
      await type(typed);
      await page.keys(["Control", "Space"]);
      assert.match(await page.text(".cm-tooltip-autocomplete"), offered);
      await page.keys("Escape");
      await page.press("Discard");
    }
  });

  await t.test("an error has no backticks", async () => {
    await type("toolz: 1");
    await page.find('//*[@data-severity="error"]//code[normalize-space()="toolz"]');
    assert.doesNotMatch(await page.text("[data-severity=error]"), /`/);
    await page.press("Discard");
  });

  await t.test("Ctrl+Z does not take back an edit that was made outside", async () => {
    await type("# typed\n");
    await save();
    await editOutside("# Edited outside.\nversion: 1\n", "Edited outside");
    await focusEditor(page);
    await page.keys(["Control", "z"], ["Control", "z"]);
    await type("# later");
    await page.shows("1 line added, 0 removed");
    await page.keys(["Control", "z"]);
    await until(async () => !(await isDirty()), "the user's own typing to be undone");
  });

  await t.test("a draft and an edit made outside are both kept, after a reload too", async () => {
    await editOutside(PLAIN, "The end");
    await type("rules: {rm_rf: ask}\n");
    box.policy(PLAIN.replace("# Mine.", "tools: {deny: [wipe]}"));
    await page.shows("The policy file changed while you were editing");
    await page.tab.reload();
    await page.press("Keep both");
    await page.shows("Your draft now has both changes");
    await save();
    assert.equal(saved(), `${PLAIN.replace("# Mine.", "tools: {deny: [wipe]}")}rules: {rm_rf: ask}\n`);
  });

  await t.test("a draft that reached the file by another way does not come back", async () => {
    await editOutside(PLAIN, "Mine");
    await type("# finished\n");
    await until(isDirty);
    box.policy(`${PLAIN}# finished\n`);
    await until(async () => !(await isDirty()));
    await editOutside("# Afterwards.\nversion: 1\n", "Afterwards");
    await page.tab.reload();
    assert.match(await editorText(), /Afterwards/);
    assert.equal(await isDirty(), false);
  });

  await t.test("each entry of History says what it changed", async () => {
    await tab(page, "rules");
    await choose(page, "[data-rule=truncate]", "flag");
    await save();
    await choose(page, "[data-rule=drop_table]", "ask");
    await save();
    await tab(page, "history");
    await page.shows("Set rules.drop_table to ask");
    const titles = await page.tab.locator("[aria-label=Versions] .title").allInnerTexts();
    assert.deepEqual(titles.slice(0, 2), ["Set rules.drop_table to ask", "Set rules.truncate to flag"]);
  });

  await t.test("Rules shows a server's own setting, and a double click removes one exception", async () => {
    const exceptions = ["a", "b", "c"].map((tool) => `  - {rule: tools.deny, tool: ${tool}}\n`).join("");
    box.policy(`servers: {db: {rules: {drop_table: off}}}\nexceptions:\n${exceptions}`);
    await tab(page, "rules");
    assert.match(await page.text("[data-rule=drop_table] [data-overrides]"), /db has its own setting: Off/);

    const remove = page.tab.getByRole("button", { name: "Remove" });
    await remove.nth(1).hover();
    await page.tab.mouse.down();
    await page.tab.mouse.up();
    await until(async () => (await remove.count()) === 2);
    // The second half of the double click lands on the button that has moved into that place.
    await remove.nth(1).dispatchEvent("click", { detail: 2 });
    await settled(page);
    await save();
    assert.deepEqual(saved().match(/tool: \w/g), ["tool: a", "tool: c"]);
  });

  await t.test("an exception shows what it is held to, and an unsafe one is pointed out", async () => {
    box.policy(`exceptions:
  - {rule: rm_rf, match: "rm -rf build", project: /srv/shop, targets: [/srv/shop/build]}
  - {rule: secret_exfil, match: 'curl \\[masked]'}\n`);
    await page.shows("in the project /srv/shop, where it acts only on /srv/shop/build");
    assert.match(await page.text(".item .problem"), /would pass any secret/);
    await tab(page, "yaml");
    assert.match(await page.text("[data-severity=warning]"), /would pass any secret[^]*Line 3/);
    box.policy("servers: {db: {}}\n");
    await until(async () => (await editorText()).includes("db"));
  });

  await t.test("Tools is live, and the choice stays on its server when another appears", async () => {
    await list("notes", ["search"]);
    await tab(page, "tools");
    await page.click('//label[contains(., "notes")]');
    await page.find("[data-tool=search]");
    await list("archive", ["unpack"]);
    await page.find('//label[contains(., "archive")][contains(., "1 tool")]');
    // A slow server's tools come long after the request that was logged.
    await list("notes", ["search", "write"], 2500);
    await choose(page, "[data-tool=write]", "block");
    await save();
    assert.match(saved(), /notes: \{tools: \{deny: \[write\]/);
  });

  await t.test("a tool that its kind stops does not read as allowed", async () => {
    // As an editor saves in place. The choice of server stays.
    box.policy("");
    await page.tab.locator("[data-tool=write]").waitFor({ state: "detached" });
    box.policy("kinds: {writes: block}\n");
    await page.find('//*[@data-tool="write"][contains(., "Blocked by its kind")]');
    assert.doesNotMatch(await page.text("[data-tool=search]"), /by its kind/);
    box.policy("version: 1\n");
    await page.tab.getByText("Blocked by its kind").waitFor({ state: "detached" });
  });

  await t.test("Try it shows every match", async () => {
    await page.press("Try it");
    await page.tab.fill("textarea", "git push origin main && echo x >> ~/.bashrc");
    await page.find("[data-also=persistence]");
    assert.match(await page.text("[aria-label='Try it'] [role=status]"), /git_danger[^]*\.bashrc/);
  });

  assert.deepEqual(page.errors, []);
});
