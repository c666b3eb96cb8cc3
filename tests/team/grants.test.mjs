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
