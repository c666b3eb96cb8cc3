// The classifier endpoint, which rates what comes back.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { classifier, RISKY, saveSettings, SECRET } from "./mocks.mjs";

const result = (text) => ({ content: [{ type: "text", text }] });
const SCRIPT = {
  calm: result("Sunny."),
  risky: result(RISKY),
  blank: result(" \n"),
  secret: result(`the token is ${SECRET}`),
  long: result(`${"Un été à Paris. ".repeat(4000)}${RISKY}`),
  "resources/read": { contents: [{ uri: "a:b", text: "A resource." }] },
  "prompts/get": { messages: [{ role: "user", content: { type: "text", text: "A prompt." } }] },
};

async function behindClassifier(t, action, settings) {
  const [box, mock] = [scratch(t), await classifier(t)];
  box.policy(`inspection: {action: ${action}}`);
  saveSettings(box, { classifier: { url: mock.url, timeout_ms: 60_000, headers: { "X-Team": "a" }, ...settings } });
  return { box, mock, peer: wrapRecorder(box, { script: SCRIPT }) };
}

test("a hit is flagged with the classifier's name and value, and a sure 'benign' is no hit", async (t) => {
  const { box, mock, peer } = await behindClassifier(t, "flag");
  assert.equal(textOf(await peer.call("calm")), "Sunny.");
  assert.equal((await peer.call("risky")).result.content[0].text, RISKY);
  await peer.end();
  assert.deepEqual(mock.requests[0].json, { provider: "purplellama", kind: "tool", text: "Sunny." });
  assert.equal(mock.requests[0].headers["x-team"], "a");
  const flagged = box.events().filter((event) => event.decision !== "allowed");
  assert.deepEqual(
    flagged.map((event) => [event.decision, event.suspicionScore, event.suspicionFlags, event.classifier, event.classifierScore]),
    [["flagged", 10, ["purplellama:injection"], "purplellama", 0.97]],
  );
});

test("a hit is blocked or redacted on request, wherever in a long text it is", async (t) => {
  for (const [action, shown] of [["block", /^firewall BLOCK \[inspection\]/], ["redact", /^\[redacted/]]) {
    const { mock, peer } = await behindClassifier(t, action);
    assert.match(textOf(await peer.call("long")), shown);
    assert.ok(mock.requests.length > 3 && mock.requests.every(({ text }) => Buffer.byteLength(text) <= 20_000));
  }
});

test("it gets each distinct result once, masked, and never arguments, lists or blank text", async (t) => {
  const { mock, peer } = await behindClassifier(t, "flag");
  await peer.request("tools/list");
  for (const tool of ["blank", "calm", "calm"]) await peer.call(tool, { text: "an argument" });
  await peer.request("resources/read", { uri: "a:b" });
  await peer.request("prompts/get", { name: "p" });
  assert.match(textOf(await peer.call("secret")), /^the token is \[firewall masked GitHub token[^\]]*\]$/);
  const sent = mock.requests.map(({ json }) => `${json.kind} ${json.text}`);
  assert.equal(sent.length, 4);
  [/^tool Sunny\.$/, /^resource .*A resource\.$/s, /^prompt A prompt\.$/, /^tool the token is \S/].forEach((form, at) => assert.match(sent[at], form));
  assert.ok(!sent[3].includes(SECRET.slice(8)));
});

test("a result that cannot be classified is withheld, with the reason", async (t) => {
  const { mock, peer } = await behindClassifier(t, "flag");
  for (const [reply, reason] of [[{ status: 404 }, /HTTP 404/], [{ body: "ok" }, /not valid JSON/], [{ json: { score: 7 } }, /out of range/]]) {
    mock.intercept = () => reply;
    const shown = textOf(await peer.call("calm"));
    assert.match(shown, /^firewall BLOCK \[inspection\]/);
    assert.match(shown, reason);
  }
  const hasty = await behindClassifier(t, "flag", { timeout_ms: 100 });
  hasty.mock.intercept = () => new Promise(() => {});
  assert.match(textOf(await hasty.peer.call("calm")), /timed out after 100 ms/);
});

test("a slow answer delays only its own result", async (t) => {
  const { mock, peer } = await behindClassifier(t, "flag");
  const gate = new EventTarget();
  mock.intercept = async ({ text }) => void (text === RISKY && (await once(gate, "open")));
  peer.send(toolCall(1, "risky"));
  await until(() => mock.requests.length === 1);
  assert.equal(textOf(await peer.call("calm")), "Sunny.");
  assert.equal(peer.messages.length, 1);
  gate.dispatchEvent(new Event("open"));
  assert.equal((await peer.reply(1)).result.content[0].text, RISKY);
});
