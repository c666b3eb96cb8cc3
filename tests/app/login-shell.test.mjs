// Started from the desktop, the app finds what the user's terminal finds.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { isRunning, until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";

/** Launches the app with bash as the user's shell, and gives its environment once it is up. */
async function environmentOfApp(desk, profile) {
  desk.box.write(".bash_profile", profile);
  desk.env.SHELL = "/bin/bash";
  const app = desk.launch(["--hidden"]);
  await desk.tray.item("Quit");
  assert.equal(await desk.tray.pid(), app.pid);
  const entries = fs.readFileSync(`/proc/${app.pid}/environ`, "utf8").split("\0");
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s)));
}

test("it takes PATH and the hosts' moved homes from the login shell, and nothing else", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  desk.env.COPILOT_HOME = box.path("given");
  // As nvm does it: only for an interactive shell.
  box.write(".bashrc", 'case $- in *i*) PATH="$HOME/node bin:$PATH";; esac\n');
  const env = await environmentOfApp(
    desk,
    `echo Welcome; sleep 600 &
    export CODEX_HOME=~/codex COPILOT_HOME=~/other PAY_KEY=secret AGENT_FIREWALL_HOME=~/elsewhere
    . ~/.bashrc`,
  );
  const folders = env.PATH.split(":");
  assert.equal(folders[0], box.path("node bin"));
  assert.deepEqual(box.env.PATH.split(":").filter((folder) => folder.startsWith("/") && !folders.includes(folder)), []);
  const seen = ["CODEX_HOME", "COPILOT_HOME", "PAY_KEY", "AGENT_FIREWALL_HOME"].map((name) => env[name]);
  assert.deepEqual(seen, [box.path("codex"), box.path("given"), undefined, undefined]);
});

test("a shell that never gets to its prompt is ended, and the app starts as it is", async (t) => {
  const desk = await desktop(t);
  const env = await environmentOfApp(desk, "echo $$ > ~/shell.pid; sleep 600");
  assert.equal(env.PATH, desk.box.env.PATH);
  await until(() => !isRunning(Number(desk.box.read("shell.pid"))));
});
