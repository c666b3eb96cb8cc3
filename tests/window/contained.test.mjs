import assert from "node:assert/strict";
import { test } from "node:test";

import { Peer } from "../support/peer.mjs";
import { CLI, until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { listen } from "./support/listen.mjs";
import { seedProject } from "./support/session.mjs";
import { open } from "./support/tour.mjs";

// Fetches each address that it is given through the sandbox's proxy, and answers with the status.
const AGENT = `
import http from "node:http";
import readline from "node:readline";
const { hostname, port } = new URL(process.env.HTTP_PROXY);
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, params } = JSON.parse(line);
  http.get({ hostname, port, path: params.url }, (reply) => console.log(JSON.stringify({ id, result: reply.resume().statusCode })));
}`;
const armed = (text) => `//dialog//button[@aria-disabled="false"][normalize-space()="${text}"]`;

test("a contained agent's connection is asked about, kept for the project, and shown in its session", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  seedProject(box);
  const script = box.write("projects/shop/agent.mjs", AGENT);
  const wanted = await listen(t, (_, response) => response.end("hello"));
  const refused = await listen(t, (_, response) => response.end("hello"));
  const start = () => new Peer(box.spawn(CLI, ["run", "--", process.execPath, script], { cwd: box.project }));
  const status = async (agent, address) => (await agent.request("fetch", { url: `http://${address}/` })).result;
  const page = await desk.open();
  await page.find("nav");

  const agent = start();
  const first = status(agent, wanted);
  await page.shows(`wants to connect to ${wanted}`);
  await page.click(armed("Keep for the project"));
  assert.equal(await first, 200);
  const second = status(agent, refused);
  await page.shows(`wants to connect to ${refused}`);
  await page.press("Deny");
  assert.equal(await second, 403);
  await agent.end();

  await open(page, "sessions");
  await until(async () => /Contained/.test(await page.text("[aria-label=Story] header")));
  const reached = await page.text("[aria-label=Story] dl");
  assert.ok(reached.includes(wanted) && !reached.includes(refused), reached);

  assert.equal(await status(start(), wanted), 200, "the next run in this project is not asked");
});
