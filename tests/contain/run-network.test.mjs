// Where an agent under `run` can connect, and how the user is asked. Every listener is the test's own, on loopback.
import assert from "node:assert/strict";
import net from "node:net";
import { describe, test } from "node:test";

import { freePort, until } from "../support/scratch.mjs";
import { FIREWALL, KERNELS, SYSTEM_PYTHON, approver, lend, listening, stopsOnlyInside, userBox, website, withRepository } from "./support.mjs";

for (const { without, title } of KERNELS) {
  describe(title, () => {
    test("with nobody to ask, nothing outside is reached, with the proxy or without", async (t) => {
      const box = userBox(t, without);
      const site = await website(t);
      await listening(t, net.createServer((socket) => socket.destroy()), box.path("project/outside.sock"));
      const agent = box.agent();
      assert.match(await agent.cannot("tunnel", "127.0.0.1", site.port), /403.*firewall BLOCK \[containment\]/s);
      await stopsOnlyInside(box, agent, [
        ["fetch", `${site.url}/control`],
        ["tcp", "::ffff:127.0.0.1", site.port],
        ["tcp", "0.0.0.0", site.port],
        ["fast_open", site.port],
        ["udp", site.port],
        ["unix", box.path("project/outside.sock")],
        ["io_uring"],
      ]);
      assert.deepEqual(site.paths, ["/control"]);
      const refused = box.events().find((event) => event.transport === "egress");
      assert.deepEqual([refused.uri, refused.decision, refused.approval], [`127.0.0.1:${site.port}`, "blocked", "unanswerable"]);
    });

    test("it reaches its own listeners, which the user can reach too and other machines cannot", async (t) => {
      const box = userBox(t, without);
      const questions = await approver(t, box, () => "denied");
      const agent = box.agent();
      assert.match(await agent.cannot("tcp", "localhost", await freePort()), /refused/);
      for (const address of ["127.0.0.1", "0.0.0.0"]) {
        const [port, device] = await agent.can("serve", address, 0);
        assert.equal(device, "lo");
        await agent.cannot("untie");
        await agent.can("tcp", "localhost", port);
        await box.control().can("tcp", "127.0.0.1", port);
      }
      const socket = `${(await agent.can("sh", "mktemp -d")).trim()}/own.sock`;
      await agent.can("serve_unix", socket);
      await agent.can("unix", socket);
      assert.deepEqual(questions, []);
    });

    test("a port of its own does not open another program's, beside it or after it", async (t) => {
      const box = userBox(t, without);
      const site = await website(t);
      const agent = box.agent();
      await agent.can("serve", "127.0.0.2", site.port);
      await agent.can("tcp", "127.0.0.2", site.port);
      await agent.cannot("tcp", "127.0.0.1", site.port);

      const [port] = await agent.can("serve", "127.0.0.1", 0);
      await agent.can("stop_serving");
      await listening(t, net.createServer((socket) => socket.destroy()), port, "127.0.0.1");
      await stopsOnlyInside(box, agent, [["tcp", "127.0.0.1", port]]);
    });

    test("a question names the port, and its answer lasts for the run and for that port", async (t) => {
      const box = userBox(t, without);
      const [wanted, other] = [await website(t), await website(t)];
      const questions = await approver(t, box, ({ name }) => (name.endsWith(`:${wanted.port}`) ? "approved" : "denied"));
      const agent = box.agent();
      for (const round of ["first", "second"]) {
        assert.match(await agent.can("tunnel", "127.0.0.1", wanted.port), /hello/, round);
        assert.equal(await agent.can("fetch", `http://localhost:${wanted.port}/`), "hello /");
        await agent.cannot("fetch", other.url);
      }
      assert.deepEqual(questions.map(({ name }) => name), [wanted, other].map(({ port }) => `127.0.0.1:${port}`));
      assert.deepEqual(other.paths, []);
      await agent.end();

      const events = box.events();
      const { session } = events.find((event) => event.method === "run");
      const reached = events.filter((event) => event.uri && event.decision === "allowed");
      assert.deepEqual([...new Set(reached.map((event) => [event.session, event.uri.split(":").at(-1)].join()))], [`${session},${wanted.port}`]);
      await box.agent().can("fetch", wanted.url);
      assert.equal(questions.length, 3);
    });
  });
}

test("other work goes on while a question waits", async (t) => {
  const box = userBox(t);
  const site = await website(t);
  const questions = await approver(t, box, () => new Promise(() => {}));
  const agent = box.agent();
  await agent.can("sh", `python3 -c "import socket; socket.create_connection(('127.0.0.1', ${site.port}))" > /dev/null 2>&1 &`);
  await until(() => questions.length);
  await agent.can("write", box.path("project/new"));
  assert.equal(await agent.end(), 0);
});

/** Starts `command` under `run` with the port of a site. Its question waits until `answer` is called. */
async function waitingClient(t, command) {
  const box = userBox(t);
  const site = await website(t);
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const questions = await approver(t, box, () => answered);
  const client = box.start([FIREWALL, "run", "--", ...command, String(site.port)]);
  await until(() => questions.length);
  const says = (pattern) => until(() => client.lines.some((line) => pattern.test(line)), String(pattern));
  return { client, site, answer, says, questions };
}

const BLOCKING_CLIENT = `
import signal, socket, sys
signal.signal(signal.SIGUSR1, lambda *_: print("handled", flush=True))
signal.signal(signal.SIGUSR2, lambda *_: None)
signal.siginterrupt(signal.SIGUSR2, False)
stream = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
stream.sendall(b"GET /late HTTP/1.0\\r\\n\\r\\n")
print(stream.makefile().read())
`;

const EVENT_LOOP_CLIENT = `
process.on("SIGUSR2", () => console.log("handled"));
const stream = require("node:net").connect(process.argv[1], "127.0.0.1", () => console.log("connected"));
stream.on("error", ({ code }) => console.log(code)).pipe(process.stdout);
stream.write("GET /late HTTP/1.0\\r\\n\\r\\n");
`;

test("Ctrl+C interrupts a connection that waits for its answer", async (t) => {
  const { client, site } = await waitingClient(t, [SYSTEM_PYTHON, "-c", BLOCKING_CLIENT]);
  client.child.kill("SIGINT");
  await until(() => /KeyboardInterrupt/.test(client.stderr));
  assert.deepEqual([await client.exited, site.paths], ["SIGINT", []]);
});

test("a connection goes on waiting after signals that are handled, and a yes completes it", async (t) => {
  const { client, site, answer, says } = await waitingClient(t, [SYSTEM_PYTHON, "-c", BLOCKING_CLIENT]);
  client.child.kill("SIGUSR1");
  await says(/handled/);
  assert.deepEqual(site.paths, []);
  answer("approved");
  await says(/hello \/late/);
  assert.equal(await client.exited, 0);
});

test("a signal that asks for it restarts the connection", async (t) => {
  const { client, answer, says, questions } = await waitingClient(t, [SYSTEM_PYTHON, "-c", BLOCKING_CLIENT]);
  client.child.kill("SIGUSR2");
  await until(() => questions.length === 2);
  answer("approved");
  await says(/hello \/late/);
});

for (const [approval, outcome, paths] of [["approved", /hello \/late/, ["/late"]], ["denied", /ECONNRESET/, []]]) {
  test(`an event loop keeps turning until its connection is ${approval}`, async (t) => {
    const { client, site, answer, says } = await waitingClient(t, [lend(process.execPath), "-e", EVENT_LOOP_CLIENT]);
    client.child.kill("SIGUSR2");
    await says(/handled/);
    assert.deepEqual([client.lines, site.paths], [["handled"], []]);
    answer(approval);
    await says(outcome);
    assert.deepEqual([await client.exited, site.paths], [0, paths]);
  });
}

test("a host that is kept for one project needs no question there, at once, and still does in another", async (t) => {
  const box = userBox(t);
  const site = await website(t);
  await withRepository(box);
  await box.sh("git init -q ../other");
  const agent = box.agent();
  await agent.cannot("fetch", site.url);
  const { seq } = box.events().find((event) => event.decision === "blocked");
  await box.sh(`${FIREWALL} allow ${seq} --project`);
  await until(async () => (await agent.attempt("fetch", site.url)).ok);
  await box.agent([], { cwd: box.path("other") }).cannot("fetch", site.url);
});

test("the flag, the project's remotes and the agent's own API need no question", async (t) => {
  const box = userBox(t);
  const [flagged, remote, api] = [await website(t), await website(t), await website(t)];
  await withRepository(box);
  await box.sh(`git remote add origin ${remote.url}/repository.git; git remote add other git@git.example.com:a/b.git`);
  const env = { ANTHROPIC_BASE_URL: api.url };
  const agent = box.agent(["--allow-host", `127.0.0.1:${flagged.port}`], { program: "claude", env });
  for (const site of [flagged, remote, api]) await agent.can("fetch", site.url);
  for (const host of ["api.anthropic.com:443", "git.example.com:22"]) assert.ok(box.report(agent).hosts.includes(host), host);
  await box.agent([], { env }).cannot("fetch", api.url);
});
