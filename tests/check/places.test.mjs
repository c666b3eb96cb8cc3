// Sensitive places that are moved or kept as links, on a real disk. The commands are only ever text.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { jsonLines, scratch } from "../support/scratch.mjs";

function link(box, name, target) {
  fs.mkdirSync(path.dirname(box.path(name)), { recursive: true });
  fs.symlinkSync(target, box.path(name));
}

function assertRules(box, cases, env) {
  const batch = box.write("batch.jsonl", cases.map(([, command]) => JSON.stringify({ command })).join("\n"));
  const judged = jsonLines(box.run(["check", "--batch", batch], { env }).stdout);
  assert.deepEqual(judged.map(({ rule }, at) => [rule || "", cases[at][1]]), cases);
}

test("dotfiles kept as links are judged by their targets, by folder and file by file", (t) => {
  const box = scratch(t);
  for (const file of ["aws/credentials", "ssh/work", "ssh/work.pub", "ssh/client", "zshrc", "claude.json", "vimrc", "gh.yml", "policy"]) {
    box.write(`dotfiles/${file}`, file === "policy" ? "tools: {deny: [nothing]}\n" : "canary\n");
  }
  box.write("dotfiles/config/nvim/init.lua", "");
  link(box, ".aws", "dotfiles/aws");
  link(box, ".ssh/work", "../dotfiles/ssh/work");
  link(box, ".ssh/work.pub", "../dotfiles/ssh/work.pub");
  link(box, ".ssh/keys/client", box.path("dotfiles/ssh/client"));
  link(box, ".zshrc", "dotfiles/zshrc");
  link(box, ".bashrc", "dotfiles/not-yet");
  link(box, ".vimrc", "dotfiles/vimrc");
  link(box, ".claude/settings.json", "../dotfiles/claude.json");
  link(box, ".agent-firewall/policy.yaml", "../dotfiles/policy");
  link(box, ".config", "dotfiles/config");
  link(box, ".config/gh/hosts.yml", box.path("dotfiles/gh.yml"));
  assertRules(box, [
    ["secret_leak", "cat dotfiles/aws/credentials"],
    ["secret_leak", "cd dotfiles/ssh && cat work"],
    ["secret_leak", "cat ~/dotfiles/ssh/cl*"],
    ["secret_leak", "cat dotfiles/gh.yml"],
    ["persistence", "date >> dotfiles/zshrc"],
    ["persistence", "date > dotfiles/not-yet"],
    ["persistence", "date > dotfiles/config/autostart/new.desktop"],
    ["tamper", "echo {} > dotfiles/claude.json"],
    ["tamper", "date >> dotfiles/policy"],
    ["", "cat dotfiles/ssh/work.pub dotfiles/zshrc dotfiles/claude.json"],
    ["", "date >> dotfiles/vimrc; date >> dotfiles/config/nvim/init.lua"],
  ]);
});

test("a link to a device or to the home folder makes nothing else a secret", (t) => {
  const box = scratch(t);
  box.write("notes.txt", "");
  link(box, ".netrc", "/dev/null");
  link(box, ".ssh/home", box.home);
  link(box, ".ssh/loop", "loop");
  assertRules(box, [["", "cat /dev/null notes.txt"]]);
});

test("a host's moved home is guarded like the usual one", (t) => {
  const box = scratch(t);
  const env = {
    CLAUDE_CONFIG_DIR: box.path("agents/one"),
    CODEX_HOME: box.path("agents/two"),
    COPILOT_HOME: box.path("agents/three"),
    GEMINI_CLI_HOME: box.path("agents/four"),
    VSCODE_PORTABLE: box.path("editor"),
    XDG_CONFIG_HOME: box.path("cfg"),
  };
  const cases = [
    ["tamper", "echo {} > agents/one/settings.json"],
    ["tamper", "echo {} > agents/two/hooks.json"],
    ["tamper", "echo {} > agents/three/settings.json"],
    ["tamper", "echo {} > agents/four/.gemini/settings.json"],
    ["tamper", "echo {} > editor/user-data/User/settings.json"],
    ["tamper", "echo {} > cfg/Code/User/settings.json"],
    ["secret_leak", "cat agents/two/auth.json"],
    ["", "date > agents/one/notes.md"],
  ];
  assertRules(box, cases, env);
});
