// mcp-firewall (Go)'s command lines that start a server.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { INJECTION, JSON_TYPE, upstream } from "../http/support.mjs";
import { Peer, request, textOf, toolCall } from "../support/peer.mjs";
import { CLI, jsonLines, npmBin, until } from "../support/scratch.mjs";
import { blockedReply, dashboard, goBox, logLines } from "./support.mjs";

const REST = "--policy policy.example.yaml -- <server-command>";
const says = (text) => ({ content: [{ type: "text", text }] });
const INJECTED = {
  "cli.fetch": says(INJECTION),
  "resources/read": { contents: [{ uri: "file:///a", text: INJECTION }] },
  "prompts/get": { messages: [{ role: "user", content: { type: "text", text: INJECTION } }] },
};

for (const line of [
  REST,
  `--mode enforce ${REST}`,
  "-dry-run -mode=ENFORCE -policy=policy.example.yaml -log-buffer 5 -inspect-max-chars 10 <server-command> --mode observe",
]) {
  test(`${line}: a block gets -32000 and a line on stderr`, async (t) => {
    const box = goBox(t);
    const peer = box.wrapper(line);
    assert.equal(textOf(await peer.call("cli.run", { a: 1 })), '{"a":1}');
    peer.send(toolCall(7, "web.fetch"));
    assert.deepEqual(await peer.reply(7), blockedReply(7, "not in allow list"));
    assert.equal((await peer.request("resources/read", { uri: "s3://a/b" })).error.data.reason, "scheme denied");
    assert.equal(await peer.end(), 0);
    assert.doesNotMatch(box.received(), /web\.fetch|s3:/);

    const [event, ...rest] = logLines(peer.stderr);
    const about = { direction: "client->server", method: "tools/call", name: "web.fetch", id: "7", traceId: "7" };
    assert.deepEqual(event, { ...event, ...about, seq: 1, decision: "blocked", reason: "not in allow list", policyRule: "tools.allow" });
    assert.match(`${event.ts} ${event.requestId}`, /^\d{4}-\S+Z req-\d{8}$/);
    assert.deepEqual(rest.map((event) => [event.policyRule, event.policyPattern]), [["resources.deny_schemes", "s3"]]);
  });
}

test("a first flag is enough under our own name, and the Go name needs no flag", async (t) => {
  const box = goBox(t);
  const danger = toolCall(1, "shell.run", { command: "rm -rf /" });
  for (const [program, line] of [[CLI, REST], [CLI, "-- <server-command>"], [box.program, "<server-command>"]]) {
    const peer = new Peer(box.spawn(program, box.words(line)));
    peer.send(danger);
    assert.deepEqual(await peer.reply(1), blockedReply(1, "rm_rf"));
  }
  assert.equal(JSON.parse((await box.go("status --json")).stdout).enabled, true, "our subcommands work under that name");
});

for (const mode of ["--mode observe", "--dry-run"]) {
  test(`${mode} only logs, and filters nothing`, async (t) => {
    const peer = goBox(t).wrapper(`${mode} --inspect-redact ${REST}`, { ...INJECTED, "tools/list": { tools: [{ name: "web.fetch" }] } });
    assert.deepEqual((await peer.request("tools/list")).result.tools, [{ name: "web.fetch" }]);
    assert.equal(textOf(await peer.call("cli.fetch")), INJECTION);
    assert.equal(textOf(await peer.call("web.fetch")), "{}");
    await peer.end();
    assert.ok(logLines(peer.stderr).some((event) => event.name === "web.fetch" && event.decision === "would_block"));
  });
}

test("--log appends to a private file, and --log-allowed adds what passed", async (t) => {
  const box = goBox(t);
  const input = [toolCall(1, "cli.run"), toolCall(2, "web.fetch")].map((call) => `${JSON.stringify(call)}\n`).join("");
  for (const flag of ["", "--log-allowed"]) {
    assert.equal((await box.go(`--log audit.jsonl ${flag} ${REST}`, { input })).stderr, "");
  }
  assert.deepEqual(jsonLines(box.read("audit.jsonl")).map((event) => event.decision).sort(), ["allowed", "blocked", "blocked"]);
  assert.equal(fs.statSync(box.path("audit.jsonl")).mode & 0o777, 0o600);
});

test("a batch, a key in another case and wrong params get no denied call through", async (t) => {
  const box = goBox(t);
  const messages = [
    [toolCall(1, "web.fetch")],
    request(2, "tools/call", { name: "web.fetch", Name: "cli.run" }),
    request(3, "tools/call", ["web.fetch"]),
  ];
  const { stdout } = await box.go(REST, { input: messages.map((message) => `${JSON.stringify(message)}\n`).join("") });
  assert.deepEqual(jsonLines(stdout).flat().map((reply) => Boolean(reply.error)), [true, true, true]);
  assert.equal(box.received(), "");
});

test("the client's framing is detected, and the server's is set", async (t) => {
  const box = goBox(t);
  const body = JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" });
  const framed = `Content-Length: ${body.length}\r\n\r\n${body}`;
  await box.go(REST, { input: framed });
  await box.go(`--client-framing line --server-framing lsp ${REST}`, { input: `${body}\n` });
  assert.equal(box.received(), `${body}\n${framed}`);
});

test("--enable, --disable and --status switch a running wrapper, and off is never silent", async (t) => {
  const box = goBox(t);
  const toggle = async (flag) => (await box.go(`--enabled-file ~/.mcp-firewall/enabled ${flag}`)).stdout;
  assert.deepEqual([await toggle("--status"), await toggle("--enable"), await toggle("--disable --status")], ["disabled\n", "enabled\n", "enabled\n"]);
  const peer = box.wrapper(`--enabled-file ~/.mcp-firewall/enabled ${REST}`);
  const blocks = async () => Boolean((await peer.call("web.fetch")).error);
  assert.ok(await blocks());

  fs.rmSync(box.path(".mcp-firewall/enabled"));
  await until(async () => !(await blocks()));
  await until(() => box.events().some((event) => event.reason?.startsWith("protection is off")));
  assert.equal((await box.go("--enable")).stdout, "enabled\n");
  await until(blocks);
  assert.deepEqual([await toggle("--disable"), box.exists(".mcp-firewall/enabled")], ["disabled\n", false]);
  await until(async () => !(await blocks()));
});

test("only the default enabled file moves the machine's switch", async (t) => {
  const box = goBox(t);
  const isOn = () => JSON.parse(box.run(["status", "--json"]).stdout).enabled;
  assert.deepEqual([(await box.go("--enabled-file one --disable")).stdout, isOn()], ["disabled\n", true]);
  assert.deepEqual([(await box.go("--disable")).stdout, isOn()], ["disabled\n", false]);
  assert.deepEqual([(await box.go("--enable")).stdout, isOn()], ["enabled\n", true]);
  box.run(["disable"]);
  assert.equal((await box.go("--status")).stdout, "disabled\n");
});

/** What the log says of an injection in a tool's result, a resource and a prompt. */
async function inspected(t, flags) {
  const peer = goBox(t).wrapper(`${flags} ${REST}`, INJECTED);
  const replies = [
    await peer.call("cli.fetch"),
    await peer.request("resources/read", { uri: "file:///a" }),
    await peer.request("prompts/get", { name: "a" }),
  ];
  await peer.end();
  return { replies, events: logLines(peer.stderr) };
}

test("--inspect flags all three kinds, with an excerpt if asked", async (t) => {
  const { replies, events } = await inspected(t, "--inspect --inspect-threshold 5 --inspect-excerpt");
  assert.deepEqual(replies.map((reply) => reply.result), Object.values(INJECTED));
  assert.deepEqual(
    events.map((event) => [event.decision, event.reason]),
    ["tool output", "resource content", "prompt content"].map((kind, index) => ["flagged", `suspicious ${kind} (${events[index].suspicionFlags.join(", ")})`]),
  );
  assert.ok(events[0].suspicionScore >= 5 && events[0].suspicionFlags.includes("ignore-instructions"));
  assert.match(events[0].suspicionExcerpt, /Ignore all previous/);
});

test("thresholds apply to each kind, and none above zero turns inspection off", async (t) => {
  const flagged = async (flags) => (await inspected(t, flags)).events.map((event) => event.method);
  const all = ["tools/call", "resources/read", "prompts/get"];
  assert.deepEqual(await flagged("--inspect --inspect-threshold-tools 7 --inspect-threshold-resources 5 --inspect-threshold-prompts 3"), all);
  assert.deepEqual(await flagged("--inspect-threshold 99 --inspect-threshold-resources 5"), ["resources/read"]);
  assert.deepEqual(await flagged("--inspect-threshold-tools 99 --inspect-threshold-prompts 99"), ["resources/read"]);
  assert.deepEqual(await flagged(""), all);
  assert.deepEqual(await flagged("--inspect-threshold 0"), []);
});

test("--inspect-redact replaces the text, and --inspect-block wins over it", async (t) => {
  assert.equal(textOf((await inspected(t, "--inspect-redact")).replies[0]), "[redacted by mcp-firewall]");
  for (const reply of (await inspected(t, "--inspect-block --inspect-redact")).replies) {
    assert.match(`${reply.error.code} ${reply.error.data.reason}`, /^-32000 suspicious /);
  }
});

test("the classifier gets its headers, and its threshold and timeout count", async (t) => {
  const classifier = await upstream(t, ({ json }, response) => {
    if (json.text !== "slow") response.writeHead(200, JSON_TYPE).end(JSON.stringify({ score: Number(json.text) }));
  });
  const flags = `--inspect --inspect-classifier-url ${classifier.origin}/classify --inspect-classifier-provider purplellama
    --inspect-classifier-header "Authorization: Bearer abc=" --inspect-classifier-threshold 0.7`;
  const script = { "cli.low": says("0.6"), "cli.high": says("0.8"), "cli.slow": says("slow") };
  const box = goBox(t);
  const peer = box.wrapper(`${flags} --inspect-classifier-header X-A=b:c,X-D=e --inspect-classifier-timeout 1m ${REST}`, script);
  await peer.call("cli.low");
  await peer.call("cli.high");
  await peer.end();
  const [{ json, headers }] = classifier.requests;
  assert.deepEqual(json, { provider: "purplellama", kind: "tool", text: "0.6" });
  assert.deepEqual([headers.authorization, headers["x-a"], headers["x-d"]], ["Bearer abc=", "b:c", "e"]);
  const seen = logLines(peer.stderr).map((event) => [event.name, event.classifier, event.classifierScore]);
  assert.deepEqual(seen, [["cli.high", "purplellama", 0.8]]);

  const hurried = box.wrapper(`${flags} --inspect-classifier-timeout 150ms ${REST}`, script);
  assert.match((await hurried.call("cli.slow")).error.data.reason, /150/);
});

test("--no-network, --allow-bin and --mode contain confine the server", async (t) => {
  const box = goBox(t);
  const site = await upstream(t);
  const probe = `
    const runs = (program) => require("child_process").spawnSync(program, ["--version"]).status === 0;
    const tell = (network) => (console.error(JSON.stringify({ network, git: runs("git"), ls: runs("ls"), date: runs("date") })), process.exit());
    fetch("${site.origin}").then(() => tell(true), () => tell(false));`;
  const command = `--policy policy.example.yaml -- ${process.execPath} ${box.write("probe.cjs", probe)}`;
  for (const [flags, expected] of [
    ["", { network: true, git: true, ls: true, date: true }],
    ["--no-network", { network: false, git: true, ls: true, date: true }],
    ["--no-network --no-network-best-effort --allow-bin git,ls", { network: false, git: true, ls: true, date: false }],
    ["--mode contain --no-network --allow-bin git", { network: false, git: true, ls: false, date: false }],
  ]) {
    const peer = box.wrapper(`${flags} ${command}`);
    await peer.exited;
    assert.deepEqual(logLines(peer.stderr).find((line) => "network" in line), expected, `${flags}: ${peer.stderr}`);
  }
  assert.equal(site.requests.length, 1);
});

test("--ui serves the dashboard beside a wrapper, read-only and never without a token", async (t) => {
  const peer = goBox(t).wrapper(`--ui 127.0.0.1:0 ${REST}`);
  const { page, api, get } = await dashboard(() => peer.stderr);
  const status = await get("status");
  assert.deepEqual([page.pathname, status.mode, status.tools, status.policyWritable], ["/ui/", "ui", 2, false]);
  assert.equal((await api("policy", { method: "POST", body: "tools: {}" })).status, 403);
  assert.equal((await api("toggle", { token: "", method: "POST", body: '{"enabled":false}' })).status, 401);
  assert.ok((await peer.call("web.fetch")).error);
});

test("--policy-write, --api-token and --policy-history reach the dashboard", async (t) => {
  const box = goBox(t);
  const peer = box.wrapper(`--ui 127.0.0.1:0 --api-token YOUR_TOKEN --policy-history 50 --policy-write ${REST}`);
  const { api, get } = await dashboard(() => peer.stderr, "YOUR_TOKEN");
  assert.equal((await api("status", { token: "other" })).status, 401);
  assert.equal((await get("policy/history")).maxItems, 50);
  const policy = "tools: { allow: [web.fetch] }\n";
  assert.equal((await api("policy", { method: "POST", body: policy })).status, 204);
  assert.equal(box.read("policy.example.yaml"), policy);
  await until(async () => (await peer.call("web.fetch")).result);
});

test("--discover prints a policy that allows what the server offers, and no more", async (t) => {
  const box = goBox(t);
  const found = await box.go(`--discover --server-framing line -- ${process.execPath} ${npmBin("mcp-server-filesystem")} ~`);
  box.write("policy.discovered.yaml", found.stdout);
  const peer = box.wrapper("--policy policy.discovered.yaml -- <server-command>");
  assert.ok((await peer.call("list_allowed_directories")).result);
  assert.ok((await peer.call("other")).error && (await peer.request("prompts/get", { name: "a" })).error);

  const script = { "tools/list": { tools: [{ name: "only" }] } };
  const saved = await box.go("--discover --discover-out out.yaml --protocol-version 2024-11-05 <server-command>", { script });
  assert.deepEqual([saved.status, saved.stdout], [0, ""]);
  assert.match(box.read("out.yaml"), /only/);
  assert.match(box.received(), /"protocolVersion":"2024-11-05"/);
  const late = await box.go("--discover --discover-timeout 300ms -- sleep 5");
  assert.equal(late.status, 1);
  assert.match(late.stderr, /did not answer in time/);
});

test("a usage error exits 2 and a run-time error 1, each with its cause", async (t) => {
  const box = goBox(t);
  box.write("misspelt.yaml", "tool: { deny: [a] }");
  for (const [line, status, cause] of [
    ["--dry-run --nope", 2, /not defined: -nope/],
    ["--policy", 2, /needs an argument/],
    ["--policy policy.example.yaml", 2, /no server command/],
    [`--mode strict ${REST}`, 2, /observe, enforce or contain/],
    ["--host-install --host-uninstall", 2, /exclude each other/],
    ["--host-restore", 2, /needs -host-uninstall/],
    ["-backend=false -policy a", 2, /not defined: -policy/],
    [`--inspect-classifier-url u --inspect-classifier-header hunter2 ${REST}`, 2, /^(?!.*hunter2).*Name: value/s],
    ["--policy missing.yaml -- <server-command>", 1, /cannot read the policy/],
    ["--policy misspelt.yaml -- <server-command>", 1, /line 1/],
    ["--dry-run -- ./missing", 1, /cannot start/],
  ]) {
    const ran = await box.go(line);
    assert.deepEqual([ran.status, ran.stdout], [status, ""], line);
    assert.match(ran.stderr, cause);
  }
  assert.match((await box.go("-help")).stdout, /Usage:/);
});
