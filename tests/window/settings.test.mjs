import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { KEY, RISKY, typesafe } from "../scorers/mocks.mjs";
import { until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { startClient } from "./support/client.mjs";
import { listen } from "./support/listen.mjs";
import { open, tab } from "./support/tour.mjs";

async function startKeyring(desk) {
  const daemon = desk.box.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], {
    env: desk.env,
  });
  daemon.stdin.end("password");
  const login = [
    "org.freedesktop.secrets",
    "/org/freedesktop/secrets/collection/login",
    "org.freedesktop.Secret.Collection",
  ];
  const locked = () => desk.run("busctl", ["--user", "get-property", ...login, "Locked"]).catch(() => "");
  await until(async () => (await locked()) === "b false\n", "an unlocked keyring");
}

test("settings", async (t) => {
  const [taken, mock] = [await listen(t), await typesafe(t)];
  const scorer = { kind: "offline", url: "http://another-service.invalid" };
  const desk = await desktop(t, { listeners: { proxy: taken, gateway: "127.0.0.1:0" }, scorer });
  const { box } = desk;
  await startKeyring(desk);
  // Whatever the settings come to hold, neither the app nor a wrapper can turn to the real service.
  box.env.TYPESAFE_BASE_URL = mock.url;
  const page = await desk.open({ TYPESAFE_BASE_URL: mock.url });
  const saved = () => JSON.parse(box.read(".agent-firewall/settings.json"));

  async function enter(label, text) {
    await page.click(`input[aria-label="${label}"]`);
    await page.keys(["Control", "a"], ...text, "Enter");
  }

  await t.test("a taken port is reported, a bad address is refused, and a free one is used", async () => {
    await page.click("[data-concern=listener]");
    await page.shows("Not listening");
    await enter("Proxy address", "nonsense");
    await page.find('[aria-label="Proxy address"][aria-invalid=true]');
    assert.equal(saved().listeners.proxy, taken);
    await enter("Proxy address", desk.proxy);
    await page.find('//span[normalize-space()="Listening"]');
  });

  await t.test("the gateway is switched on, and its blocks show in Activity", async () => {
    await page.click('[aria-label="Run the gateway"]');
    const address = (await page.text("[data-listener=gateway]")).match(/127\S+/)[0];
    const response = await fetch(`http://${address}/records`, { method: "POST", body: '{"sql": "DROP TABLE orders"}' });
    assert.equal(response.status, 403);
    await open(page, "activity");
    await page.click("[role=option][data-decision=blocked]");
    await page.shows("to the REST gateway. It was blocked.");
  });

  await t.test("start at login and retention", async () => {
    await open(page, "settings");
    await page.click('[aria-label="Start at login"]');
    await page.find('[aria-label="Start at login"][aria-checked=true]');
    assert.equal(fs.readdirSync(box.path(".config/autostart")).length, 1);
    await enter("Versions of the policy", "5");
    await until(() => saved().policy_history === 5);
  });

  await t.test("the key is set, tested, used and cleared, and is never in the page", async (t) => {
    const client = await startClient(t, box);
    await tab(page, "scorer");
    await page.click("input[name=scorer][value=typesafe]");
    await page.find('//button[@disabled][normalize-space()="Use this scorer"]');
    await enter("API key", KEY);
    await page.press("Test key");
    await page.shows("TypeSafe accepted the key");
    assert.ok(!(await page.evaluate(() => document.body.outerHTML + JSON.stringify(localStorage))).includes(KEY));
    assert.deepEqual(await page.all("input[type=password]"), []);

    await enter("Scorer time limit", "60000");
    await page.press("Use this scorer");
    await page.shows("In use.");
    assert.deepEqual(saved().scorer, { kind: "typesafe", url: "", model: "", timeout_ms: 60_000 });
    await until(async () => (await client.run(`echo ${RISKY}`)).startsWith("firewall BLOCK [semantic]"));
    assert.equal(await client.run("echo hello"), "passed");

    await page.press("Clear key");
    await until(async () => (await client.run(`echo ${RISKY}`)) === "passed");
    assert.equal(saved().scorer.kind, "offline");
  });
});
