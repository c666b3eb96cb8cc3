// What a sandbox may reach under each layer. Every listener and file is the test's own.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { approver, FIREWALL, PROBE, SYSTEM_PYTHON, userBox, website } from "../contain/support.mjs";
import { Peer } from "../support/peer.mjs";
import { CLI, scratch } from "../support/scratch.mjs";
import { administer } from "./support.mjs";

/** Starts the probe behind these arguments, and gives a function that says whether an attempt works. */
function probe(box, args) {
  const cwd = box.path("project");
  fs.mkdirSync(cwd, { recursive: true });
  const peer = new Peer(box.spawn(CLI, [...args, "--", SYSTEM_PYTHON, PROBE], { cwd }));
  return async (name, ...values) => {
    const reply = await Promise.race([peer.request(`probe/${name}`, { with: values }), peer.exited]);
    assert.ok(reply.result, peer.stderr);
    return reply.result.ok;
  };
}

test("grants, flags and answers reach no further than the administrator's", async (t) => {
  const box = scratch(t);
  const [both, usersOnly, administratorsOnly] = [await website(t), await website(t), await website(t)];
  const at = ({ port }) => `127.0.0.1:${port}`;
  for (const folder of ["data/shared", "data/private", "flagged"]) box.write(`${folder}/canary`, "");
  box.policy(`containment: { enabled: false, hosts: ["${at(both)}", "${at(usersOnly)}"], write: [~/data] }`);
  const reaches = (can) => Promise.all([both, usersOnly, administratorsOnly].map(({ port }) => can("tunnel", "127.0.0.1", port)));
  const writes = (can) => Promise.all(["data/shared", "data/private", "flagged"].map((folder) => can("sh", `echo x > ~/${folder}/canary`)));
  const run = ["run", "--allow-host", at(usersOnly), "--allow-write", box.path("flagged")];
  const questions = await approver(t, box, () => "approved");
  const free = probe(box, run);
  assert.deepEqual([await reaches(free), await writes(free)], [[true, true, true], [true, true, true]]);
  questions.length = 0;

  administer(box, `lock: { least_mode: contain }
containment: { hosts: ["${at(both)}", "${at(administratorsOnly)}"], write: [~/data/shared] }`);
  const server = probe(box, ["wrap", "--mode", "observe", "--allow-host", at(usersOnly)]);
  assert.deepEqual([await reaches(server), await writes(server)], [[true, false, false], [true, false, false]]);
  const agent = probe(box, run);
  assert.deepEqual([await reaches(agent), await writes(agent)], [[true, false, true], [true, false, false]]);
  assert.equal(await agent("tcp", "127.0.0.1", usersOnly.port), false);
  assert.deepEqual(questions.map(({ verdict }) => verdict.offence.marked), [at(administratorsOnly)]);
  const refused = box.events().filter(({ uri, decision }) => uri === at(usersOnly) && decision === "blocked");
  assert.deepEqual(refused.map(({ decidedBy }) => decidedBy), ["administrator", "administrator"]);
});

test("a grant to write opens no secret store that the administrator keeps hidden", async (t) => {
  const box = scratch(t);
  for (const folder of [".aws", ".kube", "data"]) box.write(`${folder}/canary`, "");
  box.policy("containment: { write: [~/.aws, ~/.kube, ~/data] }");
  const uses = (can) => Promise.all(["cat ~/.aws/canary", "cat ~/.kube/canary", "echo x > ~/data/canary"].map((line) => can("sh", line)));
  assert.deepEqual(await uses(probe(box, ["wrap", "--mode", "contain"])), [true, true, true]);
  const deliver = administer(box, "");
  for (const ceiling of ["{ read: [~/.kube] }", '{ read: [~/.kube], write: ["~"] }']) {
    deliver(`containment: ${ceiling}`);
    assert.deepEqual(await uses(probe(box, ["wrap", "--mode", "contain"])), [false, true, true], ceiling);
  }
});

/** Runs the CLI to its end in the project. */
const inProject = (box, ...args) => box.run(args, { cwd: box.path("project") });

test("a flag that the administrator cuts is named at the start, and no other is", (t) => {
  const box = scratch(t);
  for (const folder of ["project", "data/shared", ".aws", ".kube"]) box.write(`${folder}/canary`, "");
  administer(box, `lock: { least_mode: contain }
containment: { hosts: ["*.example.com:443"], read: [~/.kube], write: [~/data/shared] }`);
  const within = ["--allow-host", "a.example.com:443", "--allow-read", "~/.kube", "--allow-write", "~/data/shared"];
  assert.equal(inProject(box, "run", ...within, "--", "true").stderr, "");
  const beyond = ["--allow-host", "example.org", "--allow-read", "~/.aws", "--allow-write", "~/data"];
  const { stderr } = inProject(box, "run", ...within, ...beyond, "--", "true");
  assert.match(stderr, /administrator's policy grants less .*: --allow-host example.org, --allow-read ~\/.aws, --allow-write ~\/data\n/);
  assert.match(inProject(box, "wrap", "--allow-host", "example.org", "--", "true").stderr, /grants less .*: --allow-host example.org\n/);
});

test("the folders in a server's arguments are writable no further than the administrator's", (t) => {
  const box = scratch(t);
  const folders = ["project", "data/shared", "data/private", "served"];
  function written() {
    for (const folder of folders) box.write(`${folder}/canary`, "");
    const script = box.write("server.sh", folders.map((folder) => `echo x > ~/${folder}/canary`).join("\n"));
    const { stderr } = inProject(box, "wrap", "--mode", "contain", "--", "sh", script, box.path("data"), box.path("served"));
    return { stderr, changed: folders.filter((folder) => box.read(`${folder}/canary`)) };
  }
  assert.deepEqual(written().changed, folders);
  administer(box, "containment: { write: [~/data/shared] }");
  const { stderr, changed } = written();
  assert.deepEqual(changed, ["project", "data/shared"]);
  assert.match(stderr, /grants less .*: writing to .*data, writing to .*served\n/);
});

test("the administrator's list of programs binds an agent but not its hooks, and the user's is for servers", (t) => {
  const box = scratch(t);
  box.write("project/canary", "");
  const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "cat ~/.ssh/id_ed25519" } };
  const script = `ls; basename /unlisted; echo '${JSON.stringify(call)}' | "${CLI}" hook claude-code`;
  box.policy("containment: { programs: [ls] }");
  const free = inProject(box, "run", "--", "sh", "-c", script);
  assert.match(free.stdout, /^canary\nunlisted\n.*secret_leak/);
  assert.match(free.stderr, /containment.programs .* limits servers, and not this agent/);

  administer(box, "containment: { programs: [ls] }");
  const bound = inProject(box, "run", "--", "sh", "-c", script);
  assert.match(bound.stdout, /^canary\n\{.*secret_leak/);
  assert.match(bound.stderr, /only its hooks and these programs: \[ls\].*basename: Permission denied/s);
});

test("a project's grants apply under run once trusted, and the agent cannot change the file", async (t) => {
  const box = userBox(t);
  const site = await website(t);
  const file = box.write("project/.agent-firewall.yaml", `containment: { hosts: ["127.0.0.1:${site.port}"] }\n`);
  const agent = box.agent();
  await agent.cannot("tunnel", "127.0.0.1", site.port);
  for (const change of [`echo >> ${file}`, `rm ${file}`, `mv ${file} other`]) await agent.cannot("sh", change);
  await agent.end();

  await box.sh(`${FIREWALL} trust < /dev/null`);
  await box.agent().can("tunnel", "127.0.0.1", site.port);
});
