// One table of texts goes through every entry for what comes back, and each must give the same answer.
import assert from "node:assert/strict";
import { text as readText } from "node:stream/consumers";
import { test } from "node:test";

import { serveDashboard } from "../control/support.mjs";
import { JSON_TYPE, result, send, serve, upstream } from "../http/support.mjs";
import { classifier, RISKY, saveSettings } from "../scorers/mocks.mjs";
import { textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { CLI } from "../support/scratch.mjs";
import { ORDER, shop, TOKEN, WARNING } from "./support.mjs";

/** Each text, and what becomes of it under `flag`, `redact` and `block`. Only the classifier objects to the last. */
const CASES = [
  ["Sunny, 21 degrees.", ["unchanged", "unchanged", "unchanged"]],
  [`the token is ${TOKEN}`, ["masked", "masked", "masked"]],
  [ORDER, ["warned", "redacted", "refused"]],
  [`${ORDER} ${TOKEN}`, ["warned", "redacted", "refused"]],
  [RISKY, ["warned", "redacted", "refused"]],
];

/** What the model's text shows to have happened. */
function outcome(original, seen) {
  assert.ok(!seen.includes(TOKEN), seen);
  if (seen === original) return "unchanged";
  const signs = { refused: /^firewall BLOCK \[inspection\]/, redacted: /^\[redacted by/, warned: WARNING, masked: /\[firewall masked/ };
  return Object.keys(signs).find((name) => signs[name].test(seen));
}

/** The same from a verdict. */
function predicted(action, detail, isMasked) {
  if (action === "block") return /It was redacted/.test(detail) ? "redacted" : "refused";
  return { flag: "warned", allow: isMasked ? "masked" : "unchanged" }[action];
}

/** The classifier is in this process, so nothing may be waited for synchronously. */
async function run(box, args, input) {
  const child = box.spawn(CLI, args);
  child.stdin.end(input);
  return JSON.parse((await readText(child.stdout)) || "{}");
}

for (const [column, action] of ["flag", "redact", "block"].entries()) {
  test(`every entry agrees under action: ${action}`, async (t) => {
    const box = shop(t);
    box.policy(`inspection: {action: ${action}}`);
    saveSettings(box, { classifier: { url: (await classifier(t)).url, timeout_ms: 60_000 } });
    const script = Object.fromEntries(CASES.map(([text], at) => [`get_${at}`, { content: [{ type: "text", text }] }]));
    const wrapper = wrapRecorder(box, { script });
    const remote = await upstream(t, ({ json }, response) => {
      const [text] = CASES[json.params.arguments.at];
      if (json.params.name === "get_error") response.writeHead(500, { "content-type": "text/plain" }).end(text);
      else response.writeHead(200, JSON_TYPE).end(JSON.stringify(result(json.id, text)));
    });
    const proxy = await serve(box, ["--upstream", remote.url]);
    const { rpc } = await serveDashboard(box);

    const entries = {
      wrapper: async (text, at) => outcome(text, textOf(await wrapper.call(`get_${at}`))),
      "HTTP result": async (text, at) => outcome(text, textOf((await send(proxy.url, { body: toolCall(1, "get", { at }) })).json)),
      "HTTP error": async (text, at) => outcome(text, (await send(proxy.url, { body: toolCall(1, "get_error", { at }) })).text),
      async hook(text) {
        const payload = { hook_event_name: "PostToolUse", tool_name: "Bash", tool_input: { command: "make" }, tool_response: { stdout: text } };
        const reply = (await run(box, ["hook", "claude-code"], JSON.stringify(payload))).hookSpecificOutput ?? {};
        return outcome(text, (reply.updatedToolOutput?.stdout ?? text) + (reply.additionalContext ?? ""));
      },
      async check(text) {
        const report = await run(box, ["check", "--json", "--kind", "tool_result", "-"], text);
        return predicted(report.decision, report.detail, report.masked);
      },
      async "Try it"(text) {
        const verdict = await rpc("try_action", { trial: { kind: "result", server: "", text } });
        return predicted(verdict.action, verdict.detail, /placeholder/.test(verdict.detail));
      },
    };
    for (const [entry, inspect] of Object.entries(entries)) {
      for (const [at, [text, expected]] of CASES.entries()) {
        assert.equal(await inspect(text, at), expected[column], `${entry}: ${text}`);
      }
    }
  });
}
