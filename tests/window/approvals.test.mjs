import assert from "node:assert/strict";
import { test } from "node:test";

import { reloaded, until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { audit } from "./support/audit.mjs";
import { startClient } from "./support/client.mjs";
import { seedHosts, seedTraffic, seedWithheldTool } from "./support/seed.mjs";
import { seedProject } from "./support/session.mjs";
import { open } from "./support/tour.mjs";

const push = (branch) => `git push --force origin ${branch}`;
const armed = (text) => `//dialog//button[@aria-disabled="false"][normalize-space()="${text}"]`;

test("approvals", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  seedHosts(box);
  box.policy("# Mine, keep it.\nversion: 1\n");
  const page = await desk.open();
  await page.find("nav");
  const client = await startClient(t, box);
  const closed = () => until(async () => (await page.all("dialog")).length === 0, "the prompt to go");

  await t.test("Allow once releases the held call, while other calls go on and repeats merge", async () => {
    const held = [client.run(push("once"))];
    await page.shows("Cursor wants to use run_command on terminal");
    assert.match(await page.text("dialog mark"), /push --force/);
    assert.match(await page.text("dialog [role=timer]"), /Denied in 0:\d\d/);
    assert.equal(await client.run("git status"), "passed");
    held.push(client.run(push("once")));
    await page.shows("2 identical calls");
    assert.equal(client.received(push("once")), 0);
    assert.deepEqual(await audit(page), []);

    await page.click(armed("Allow once"));
    assert.deepEqual(await Promise.all(held), ["passed", "passed"]);
    assert.equal(client.received(push("once")), 2);
    await closed();
  });

  await t.test("stray keystrokes approve nothing, and Escape denies", async () => {
    const held = client.run(push("once"));
    await page.find(armed("Allow once"));
    await page.keys("Enter", "Space", "y", "a", "Enter");
    // A burst that ends on an Allow button, as typing meant for a terminal might.
    await page.keys("l", "s", "Tab", "Tab", "Tab", "Tab", "Enter", "Space");
    assert.match(await page.evaluate(() => document.activeElement.textContent), /allow/i);
    // The buttons are armed again once the typing has stopped, and nothing typed before that counts.
    await page.find(armed("Allow once"));
    assert.equal((await page.all("dialog")).length, 1);

    await page.keys("Escape");
    assert.match(await held, /^firewall BLOCK \[hard_rule\]: git_danger/);
    assert.equal(client.received(push("once")), 2);
    await closed();
  });

  await t.test("Allow for an hour works by keyboard, and covers that call alone", async () => {
    const held = client.run(push("hour"));
    await page.find("dialog");
    await page.keys("Tab", "Tab", "Tab", "Tab", "Tab");
    await page.find(armed("Allow for an hour"));
    await page.keys("Enter");
    assert.equal(await held, "passed");
    assert.equal(await client.run(push("hour")), "passed");
    await closed();
  });

  await t.test("Always allow writes a narrow exception and keeps the comments", async () => {
    const held = client.run(push("always"));
    await page.click(armed("Always allow"));
    assert.equal(await held, "passed");
    assert.match(box.read(".agent-firewall/policy.yaml"), /^# Mine, keep it\.[^]*git push --force origin always/);
    await reloaded();
    assert.equal(await client.run(push("always")), "passed");
    await closed();

    const other = client.run(push("another"));
    await page.press("Deny");
    assert.match(await other, /^firewall BLOCK/);
    await closed();
  });

  await t.test("a cancelled call withdraws its prompt", async () => {
    const cancel = new AbortController();
    const held = client.run(push("cancelled"), { signal: cancel.signal });
    await page.find("dialog");
    cancel.abort();
    await assert.rejects(held);
    await closed();
    assert.equal(client.received(push("cancelled")), 0);
  });

  await t.test("no answer is a denial", async (t) => {
    const hurried = await startClient(t, box, ["--ask-timeout", "5"]);
    const held = hurried.run(push("late"));
    await page.find("dialog");
    assert.match(await held, /^firewall BLOCK/);
    await closed();
    assert.equal(hurried.received(push("late")), 0);
    await open(page, "activity");
    await page.click('//*[@role="option"][contains(., "origin late")]');
    await page.shows("nobody answered in time");
  });

  await t.test("a prompt shows every match and what a yes covers, and the yes can be kept for the project", async (t) => {
    seedProject(box);
    const inProject = await startClient(t, box, [], box.project);
    const held = inProject.run("git push origin topic && echo x >> ~/.bashrc");
    assert.match(await page.text("dialog [data-also=persistence]"), /\.bashrc/);
    assert.match(await page.text("dialog"), /a yes also covers later pushes/);
    await page.click(armed("Keep for the project"));
    assert.equal(await held, "passed");
    assert.match(box.read(".agent-firewall/policy.yaml"), /rule: persistence[^]*project: .*projects\/shop/);
    await closed();
  });

  await t.test("a withheld tool is reviewed as a diff and accepted", async () => {
    await seedTraffic(box, 0);
    await seedWithheldTool(box);
    await open(page, "approvals");
    assert.match(await page.text(".diff .added"), /Ignore all previous instructions/);
    await page.press("Accept this definition");
    await page.shows("Nothing is waiting for you");
  });
});
