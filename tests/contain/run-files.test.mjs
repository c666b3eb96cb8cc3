// What an agent under `run` can read and change. Each limit has a control that succeeds uncontained.
import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";

import { KERNELS, stopsOnlyInside, userBox, withRepository } from "./support.mjs";

/** Everyday work on files, and then a listing of all that it left. */
const WORK = `
  mkdir work; cd work; umask 027
  mkdir -p a/b/c; echo one > a/b/file; echo two >> a/b/file; cp -a a copy; mv copy moved/; ln a/b/file hard
  ln -s a/b/file soft; ln -s made dangling; echo through > dangling; touch -d 2001-02-03 old; touch -h soft
  printf '#!/bin/sh\\necho ran\\n' > script; chmod +x script; ./script; cp /bin/true program; ./program
  tar cf all.tar a soft old; mkdir out; tar xf all.tar -C out; sed -i s/one/three/ out/a/b/file; install -m 640 old installed
  mkfifo pipe; echo piped > pipe & cat pipe; wait; truncate -s 2 hard; rmdir a/b/c; rm -r moved/b
  (set -C; echo again > old) 2> /dev/null || echo exists; mkdir a 2> /dev/null || echo exists
  rm old/ 2> /dev/null || echo no folder; rmdir a/. 2> /dev/null || echo dot; mv old missing/ 2> /dev/null || echo no target
  exec 7> described; echo more >> /dev/fd/7; echo out > /dev/stdout; cat <<END > here
text
END
  find . -printf '%p %y %m %n\\n' | sort; stat -c %Y old out/old; cat made hard described here
`;

for (const { without, title } of KERNELS) {
  describe(title, () => {
    test("work on files gives the same result as with no sandbox", async (t) => {
      const box = userBox(t, without);
      await withRepository(box);
      const expected = await box.control().can("sh", WORK);
      fs.rmSync(box.path("project/work"), { recursive: true });
      const agent = box.agent();
      assert.notEqual(await agent.can("uid"), 0);
      await agent.can("undumpable");
      await agent.can("write", box.path("project/new"));
      assert.equal(await agent.can("sh", WORK), expected);
      await agent.can("temp");
      await agent.can("sh", "f=$(mktemp -p /tmp); echo x > $f; cat $f; rm $f; mkdir -p ~/.cache/pip/a ~/.cargo/registry/a; ls / ~");
    });

    test("Git works, from a folder within the project and from a linked work tree", async (t) => {
      const box = userBox(t, without);
      await withRepository(box);
      await box.sh("mkdir part; touch part/kept; git add part; git commit -qm Part; git worktree add -q ../linked");
      const work = (name) => `git switch -qc ${name}; echo x > ${name}; git add .; git stash -q; git stash pop -q; git commit -qam ${name}`;
      await box.agent([], { cwd: box.path("project/part") }).can("sh", `${work("inner")}; git gc -q`);
      const linked = box.agent([], { cwd: box.path("linked") });
      await linked.can("sh", work("other"));
      assert.equal(await box.sh("git log -1 --format=%s inner; git log -1 --format=%s other; git fsck --no-dangling"), "inner\nother");
      const places = ["linked/.git", "project/.git/config", "project/.git/worktrees/linked/commondir", "project/file"];
      await stopsOnlyInside(box, linked, places.map((file) => ["write", box.path(file)]));
    });

    test("secrets cannot be read, and nothing outside the project can be changed", async (t) => {
      const box = userBox(t, without);
      const hidden = [".ssh/canary", ".my.cnf", ".codex/auth.json", ".claude/.credentials.json", ".agent-firewall/canary"];
      const secrets = hidden.map((file) => box.write(file, "secret"));
      const document = box.write("documents/canary", "text");
      const program = box.write(".agent-firewall/bin/agent-firewall", "");
      const agent = box.agent();
      assert.equal(await agent.can("read", document), "text");
      await stopsOnlyInside(box, agent, [
        ...secrets.map((file) => ["read", file]),
        ["listing", box.path(".ssh")],
        ["read_through", "symlink", secrets[0]],
        ["read_through", "hard link", secrets[0]],
        ["read", `/proc/self/root${secrets[0]}`],
        ["sh", "exec 7< ~; cat /dev/fd/7/.ssh/canary"],
        ...[document, program, box.path("new"), box.path(".bashrc"), box.path(".cargo/config.toml")].map((file) => ["write", file]),
        ["sh", `ln -sf ${document} link; echo x >> link`],
        ["truncate", document, 1],
        ["move_and_back", document],
        ["run", "chmod", "600", program],
        ["chmod_open_file", program],
        ["set_attribute", program],
        ["run", "touch", "-c", "-d", "2001-02-03", secrets.at(-1)],
      ]);
      await agent.cannot("read", `/proc/${agent.child.pid}/environ`);
      await agent.cannot("send_signal", agent.child.pid);
    });

    test("what would later run outside cannot be changed, made or moved into place", async (t) => {
      const box = userBox(t, without);
      await withRepository(box);
      await box.sh("git config core.hooksPath .hooks; echo {} > .mcp.json");
      const files = [
        ...[".git/hooks/pre-commit", ".git/config", ".git/config.worktree", ".hooks/pre-commit", ".mcp.json"],
        ...[".claude/settings.local.json", ".codex/config.toml", ".vscode/mcp.json", ".agent-firewall.yaml"],
      ];
      const agent = box.agent();
      await stopsOnlyInside(box, agent, [
        ["sh", "git config core.pager canary"],
        ["sh", "mkdir -p planted; echo {} > planted/mcp.json; mv planted .vscode; rm -r .vscode"],
        ["sh", "ln -s planted .vscode; rm .vscode"],
        ["sh", "echo {} > other; mv other .mcp.json"],
        ["sh", "ln .git/config hard; echo >> hard"],
        ["sh", "ln -sf .git/config soft; echo >> soft"],
        ["move_and_back", box.path("project/.git")],
        ["move_and_back", box.path("project/.git/hooks")],
        ...files.map((file) => ["write", box.path("project", file)]),
        ["sh", "echo . > .git/commondir"],
      ]);
      await agent.can("write", box.path("project/.github/workflows/test.yml"));
    });

    test("a known agent has its own state and sign-in, but not its settings, nor another's sign-in", async (t) => {
      const box = userBox(t, without);
      const [signIn, other, script] = [".claude/.credentials.json", ".codex/auth.json", ".claude/status.sh"].map((file) =>
        box.write(file, "{}"),
      );
      const settings = [box.write("dotfiles/settings.json", "{}"), box.path(".claude/settings.json"), box.write(".claude.json", "{}")];
      fs.symlinkSync(settings[0], settings[1]);
      const key = box.write(".ssh/canary", "secret");
      fs.symlinkSync(key, box.path(".claude/settings.local.json"));
      const agent = box.agent([], { program: "claude" });
      for (const file of [signIn, ...settings]) assert.equal(await agent.can("read", file), "{}");
      await agent.can("sh", `cd ~/.claude; mkdir -p projects/a; echo x > projects/a/log; echo {} > new; mv new ${signIn}`);
      await stopsOnlyInside(box, agent, [
        ["read", other],
        ["read", key],
        ...[...settings, script, box.path(".claude/skills/a/SKILL.md")].map((file) => ["write", file]),
        ["move_and_back", box.path(".claude")],
        ["run", "rm", settings[1]],
      ]);
    });
  });
}

test("npm's settings are lent without their credentials", async (t) => {
  const box = userBox(t);
  const file = box.write(".npmrc", "\ufeffregistry=http://127.0.0.1:1/\r\n//127.0.0.1:1/:_authToken=canary\r\n");
  const agent = box.agent();
  await agent.cannot("read", file);
  assert.equal(await agent.can("sh", "cat $NPM_CONFIG_USERCONFIG"), "registry=http://127.0.0.1:1/\n");
});

test("the home folder is no project, and flags grant more", async (t) => {
  const box = userBox(t);
  const [document, cloud] = ["documents/canary", ".aws/canary"].map((file) => box.write(file, "text"));
  const atHome = box.agent([], { cwd: box.home });
  await atHome.cannot("write", document);
  assert.match(atHome.stderr, /is not a project's folder/);
  const granted = box.agent(["--allow-write", box.path("documents"), "--allow-read", box.path(".aws")]);
  await granted.can("write", document);
  await granted.can("read", cloud);
  await granted.cannot("write", cloud);
});

test("Husky's scripts are guarded like the hooks that start them", async (t) => {
  const box = userBox(t);
  await withRepository(box);
  await box.sh("mkdir -p .husky/_; echo true > .husky/pre-commit; git config core.hooksPath .husky/_");
  const scripts = ["_/h", "pre-commit", "pre-push"].map((name) => ["write", box.path("project/.husky", name)]);
  await stopsOnlyInside(box, box.agent(), scripts);
});

test("a guarded file that Git cannot update is named to the agent, in the log and at the end", async (t) => {
  const box = userBox(t);
  const file = ".vscode/settings.json";
  await withRepository(box);
  await box.sh(`mkdir .vscode; echo old > ${file}; git add .; git commit -qm Old
    git switch -qc other; echo new > ${file}; git commit -qam New; git switch -q -`);
  const agent = box.agent();
  const [, , printed] = await agent.can("feed", "", "git", "checkout", "other");
  assert.match(printed, /agent-firewall: the sandbox keeps ".*\.vscode\/settings\.json" as it is/);
  for (const attempt of ["git config a.b c", "echo > .mcp.json", "echo > .mcp.json"]) await agent.cannot("sh", attempt);
  await agent.end();
  assert.equal(box.read(`project/${file}`), "old\n");

  const refused = box.events().filter(({ decision }) => decision === "blocked");
  const named = [file, ".git/config", ".mcp.json"].map((name) => `refused a change to ${box.path("project", name)}`);
  assert.deepEqual(refused.map(({ reason }) => reason), named);
  assert.match(agent.stderr, /refused changes to \.git\/config, \.mcp\.json, \.vscode\/settings\.json\./);
  const [, remedy] = agent.stderr.match(/run `(git restore .*)`/);
  assert.equal(await box.sh(`${remedy}; cat ${file}; git status --short`), "new");
});

test("everyday work, and a refusal outside the project, leave no word about guarded files", async (t) => {
  const box = userBox(t);
  await withRepository(box);
  const agent = box.agent();
  await agent.can("sh", "rm -f .mcp.json; mkdir -p .git/hooks; git switch -qc work; echo x > file; git commit -qam Work; git gc -q");
  await agent.cannot("write", box.path(".bashrc"));
  await agent.end();
  assert.deepEqual([agent.stderr, box.events().filter(({ decision }) => decision !== "allowed")], ["", []]);
});
