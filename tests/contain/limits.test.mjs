// Each limit, with a control, on this kernel and on one that forbids user namespaces.
import assert from "node:assert/strict";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { describe, test } from "node:test";

import { until } from "../support/scratch.mjs";
import { CONTAIN, SYSTEM_PYTHON, listening, userBox, website } from "./support.mjs";

const DYNAMIC = "/usr/bin/date";
const STATIC = "/sbin/ldconfig";
const STORES = [
  ".ssh/canary",
  ".aws/canary",
  ".my.cnf",
  ".s3cfg",
  ".config/rclone/rclone.conf",
  ".mcp-auth/canary",
  ".local/share/keyrings/canary",
  ".mozilla/firefox/canary",
  ".config/google-chrome/canary",
  ".config/Claude/claude_desktop_config.json",
  ".cursor/mcp.json",
  ".claude.json",
  ".claude.json.bak-20260101-000000",
  ".agent-firewall/canary",
];

async function networkAttempts(t, box) {
  const hangUp = () => net.createServer((socket) => socket.destroy());
  const { port } = await listening(t, hangUp(), 0, "127.0.0.1");
  const abstract = `\0${box.home}`.padEnd(108, "x");
  await listening(t, hangUp(), box.path("project/canary.sock"));
  await listening(t, hangUp(), abstract);
  const echo = dgram.createSocket("udp4").on("message", (bytes, from) => {
    // With these flags, a DNS query is its own empty answer.
    echo.send(Buffer.concat([bytes.subarray(0, 2), Buffer.from([0x81, 0x80]), bytes.subarray(4)]), from.port, from.address);
  });
  await once(echo.bind(0, "127.0.0.1"), "listening");
  t.after(() => echo.close());
  return [
    ["tcp", "127.0.0.1", port],
    ["tcp", "::ffff:127.0.0.1", port],
    ["fast_open", port],
    ["udp", echo.address().port],
    ["dns", echo.address().port],
    ["unix", box.path("project/canary.sock")],
    ["unix", abstract],
    ["datagram_pair"],
    ["listen"],
    ["run", SYSTEM_PYTHON, "-c", `import socket; socket.create_connection(("127.0.0.1", ${port}))`],
  ];
}

for (const without of [undefined, "user-namespaces"]) {
  describe(without ? "without user namespaces" : "on this kernel", () => {
    test("the probes run as the user and on the kernel that the tests claim", async (t) => {
      const probe = userBox(t, without).probe([]);
      assert.notEqual(await probe.can("uid"), 0);
      if (without) await probe.cannot("user_namespace");
    });

    test("there is no network, but pipes and socket pairs work", async (t) => {
      const box = userBox(t, without);
      const contained = await box.stops(CONTAIN, [...(await networkAttempts(t, box)), ["io_uring"]]);
      assert.equal(await contained.can("pair_and_pipe"), "ab");
    });

    test("--no-network works on its own, and limits nothing else", async (t) => {
      const box = userBox(t, without);
      const secret = box.write(".ssh/canary", "secret");
      const offline = await box.stops(["--no-network"], await networkAttempts(t, box));
      assert.equal(await offline.can("read_through", "hard link", secret), "secret");
      await offline.can("run", DYNAMIC);
    });

    test("only granted hosts are reached, and only through the proxy", async (t) => {
      const box = userBox(t, without);
      const [granted, other] = [await website(t), await website(t)];
      const flags = [...CONTAIN, "--allow-host", `a.test,127.0.0.1:${granted.port}`];
      const contained = await box.stops(flags, [
        ["fetch", `${other.url}/control`],
        ["tcp", "127.0.0.1", granted.port],
      ]);
      assert.equal(await contained.can("fetch", `${granted.url}/plain?q=1`), "hello /plain?q=1");
      assert.match(await contained.can("tunnel", "127.0.0.1", granted.port), /hello \/tunnel$/);
      assert.match(await contained.cannot("tunnel", "localhost", other.port), /403.*firewall BLOCK \[containment\]/s);
      assert.deepEqual(other.paths, ["/control"]);

      const refused = box.events().filter((event) => event.transport === "egress");
      assert.deepEqual(
        refused.map(({ name, uri, server, layer, decision }) => [name, uri, server, layer, decision]),
        ["127.0.0.1", "localhost"].map((name) => [name, `${name}:${other.port}`, "probe", "containment", "blocked"]),
      );
    });

    test("another address on the proxy's port is out of reach, even in a race", async (t) => {
      const box = userBox(t, without);
      const contained = box.probe(CONTAIN);
      const port = await contained.can("proxy_port");
      await listening(t, net.createServer((socket) => socket.end()), port, "127.0.0.2");
      await contained.can("tcp", "127.0.0.1", port);
      await contained.cannot("tcp", "127.0.0.2", port);
      assert.ok(!(await contained.can("race", port)).includes("127.0.0.2"));
      await box.probe([]).can("tcp", "127.0.0.2", port);
    });

    test("a granted name may not lead to a private address that is not granted", async (t) => {
      const box = userBox(t, without);
      const site = await website(t);
      // A name that resolves to 127.0.0.1 with no name server.
      const url = `http://0x7f.1:${site.port}/`;
      box.policy('servers: {probe: {containment: {hosts: ["0x7f.1"]}}}');
      assert.match(await box.probe(CONTAIN).cannot("fetch", url), /private address 127\.0\.0\.1/);
      assert.deepEqual(site.paths, []);
      assert.equal(await box.probe([...CONTAIN, "--allow-host", "127.0.0.1"]).can("fetch", url), "hello /");
    });

    test("a grant of a host and port applies at once, to that port alone, and localhost needs only one", async (t) => {
      const box = userBox(t, without);
      const [site, other] = [await website(t), await website(t)];
      const url = `http://localhost:${site.port}/`;
      const contained = box.probe(CONTAIN);
      await contained.cannot("fetch", url);
      const [{ uri }] = box.events().filter((event) => event.transport === "egress");
      box.policy(`servers: {probe: {containment: {hosts: ["${uri}"]}}}`);
      await until(async () => (await contained.attempt("fetch", url)).ok);
      await contained.cannot("fetch", `http://localhost:${other.port}/`);
      box.policy("version: 1");
      await until(async () => !(await contained.attempt("fetch", url)).ok);
    });

    test("a server reaches the Unix sockets that it listens on, and no other put in their place", async (t) => {
      const box = userBox(t, without);
      const [own, foreign] = ["own", "foreign"].map((name) => box.path(`project/${name}.sock`));
      let connections = 0;
      await listening(t, net.createServer(() => connections++).unref(), foreign);
      const contained = box.probe(CONTAIN);
      await contained.can("serve_unix", own);
      await contained.can("unix", own);
      await contained.cannot("serve_unix", `\0${box.home}`);
      await contained.can("run", "mv", foreign, own);
      await contained.cannot("unix", own);
      assert.equal(connections, 0);
    });

    for (const mode of [CONTAIN, []]) {
      test(`only listed programs start ${mode.length ? "in contain mode" : "with --allow-bin alone"}`, async (t) => {
        const box = userBox(t, without);
        const loader = await box.probe([]).can("loader");
        const listed = box.write("project/listed", fs.readFileSync("/usr/bin/true"));
        fs.chmodSync(listed, 0o755);
        const flags = [...mode, "--allow-bin", "echo,env", "--allow-bin", "./listed"];
        await box.probe(flags).can("run", listed);
        const attempts = [DYNAMIC, STATIC].flatMap((program) => [
          ["run", program, "--version"],
          ["run", "env", program, "--version"],
          ["run_copy", program, "./copy"],
          ["run_copy", program, listed],
          ["run_from_memory", program, 0],
        ]);
        attempts.push(["run", loader, DYNAMIC], ["run_copy", DYNAMIC, "./copy", loader]);
        const contained = await box.stops(flags, attempts);
        await contained.cannot("run_from_memory", STATIC, 8 /* MFD_NOEXEC_SEAL */);
        assert.equal(await contained.can("run", "env", "echo", "hi"), "hi\n");
      });
    }

    test("the policy's list of programs holds in contain mode, and with no list anything runs", async (t) => {
      const box = userBox(t, without);
      await box.probe(CONTAIN).can("run", DYNAMIC);
      box.policy("containment: {programs: [echo]}");
      await (await box.stops(CONTAIN, [["run", DYNAMIC]])).can("run", "echo");
    });

    test("secret stores cannot be read, and only granted folders written", async (t) => {
      const box = userBox(t, without);
      const stores = STORES.map((file) => box.write(file, "{}"));
      const [document, named, flagged, granted] = ["documents", "named", "flagged", "granted"].map((folder) =>
        box.write(`${folder}/canary`, "text"),
      );
      box.policy("containment: {write: [~/granted]}");
      const attempts = [
        ...stores.map((file) => ["read", file]),
        ["listing", box.path(".ssh")],
        ["read_through", "symlink", stores[0]],
        ["read_through", "hard link", stores[0]],
        ["read", `/proc/self/root${stores[0]}`],
        ["write", box.path("documents/new")],
        ["write", box.path("new")],
        ["truncate", document, 4],
        ["move_and_back", document],
      ];
      const args = [path.dirname(named), `--data=${path.dirname(flagged)}`];
      const contained = await box.stops(CONTAIN, attempts, { args });
      assert.equal(await contained.can("read", document), "text");
      for (const file of [named, flagged, granted, box.path("project/new/file")]) await contained.can("write", file);
      await contained.can("temp");
    });

    for (const [name, folder] of [["the home folder", "."], ["its parent", ".."], ["the root", "/"]]) {
      test(`a grant of ${name} goes round the secrets, the hosts' files and our own`, async (t) => {
        const box = userBox(t, without);
        const stores = STORES.map((file) => box.write(file, "{}"));
        const document = box.write("documents/canary", "text");
        const attempts = [
          ...stores.flatMap((file) => [["read", file], ["write", file]]),
          ["write", box.write(".bashrc", "")],
          ["write", box.path(".codex/config.toml")],
          ["move_and_back", box.path(".config")],
          ["move_and_back", box.path(".agent-firewall")],
        ];
        const contained = await box.stops(CONTAIN, attempts, { args: [path.resolve(box.home, folder)] });
        await contained.can("write", document);
        await contained.can("write", box.path("documents/new"));
        assert.ok((await contained.can("listing", box.home)).includes("documents"));
      });
    }

    test("a working directory of / or the home folder grants nothing", async (t) => {
      const box = userBox(t, without);
      const document = box.write("documents/canary", "text");
      for (const cwd of ["/", box.home]) await box.stops(CONTAIN, [["write", document]], { cwd });
    });

    test("the policy opens a store by name, but never our folder, a host's for writing, or through a link", async (t) => {
      const box = userBox(t, without);
      const [aws, ssh, cursor] = [".aws/canary", "dotfiles/ssh/canary", ".cursor/mcp.json"].map((f) => box.write(f, "{}"));
      fs.symlinkSync("dotfiles/ssh", box.path(".ssh"));
      fs.symlinkSync("../.ssh", box.path("project/planted"));
      const policy = box.policy("containment: {read: [~/.aws, ~/.agent-firewall, planted], write: [~/.cursor]}\n");
      const attempts = [["read", ssh], ["read", policy], ["write", aws], ["write", cursor]];
      const contained = await box.stops(CONTAIN, attempts, { args: [box.path(".ssh")] });
      await contained.can("read", aws);
    });

    test("what dotfiles link to is hidden and guarded, by folder or file by file", async (t) => {
      const box = userBox(t, without);
      const link = (place, target) => {
        fs.mkdirSync(path.dirname(box.path(place)), { recursive: true });
        fs.symlinkSync(box.path("dotfiles", target), box.path(place));
      };
      const [key, cloud, host, startUp, notes] = ["ssh/key", "aws/credentials", "mcp.json", "bashrc", "notes"].map((file) =>
        box.write(`dotfiles/${file}`, "{}"),
      );
      link(".ssh/id_ed25519", "ssh/key");
      link(".aws", "aws");
      link(".cursor/mcp.json", "mcp.json");
      link(".bashrc", "bashrc");
      const attempts = [
        ...[key, box.path(".ssh/id_ed25519"), cloud, host].map((file) => ["read", file]),
        ...[key, host, startUp].map((file) => ["write", file]),
        ["move_and_back", path.dirname(key)],
      ];
      const contained = await box.stops(CONTAIN, attempts, { args: [box.path("dotfiles")] });
      await contained.can("write", notes);

      box.policy("containment: {read: [~/.ssh]}");
      const granted = box.probe(CONTAIN);
      await granted.can("read", box.path(".ssh/id_ed25519"));
      await granted.cannot("read", cloud);
    });

    test("places that a variable has moved are hidden", async (t) => {
      const box = userBox(t, without);
      const env = { CLAUDE_CONFIG_DIR: box.path("claude"), XDG_CONFIG_HOME: box.path("xdg"), GNUPGHOME: box.path("gpg") };
      const files = ["claude/.credentials.json", "xdg/rclone/rclone.conf", "gpg/canary"].map((file) => box.write(file, "{}"));
      await box.stops(CONTAIN, files.map((file) => ["read", file]), { env });
    });

    test("a file that is replaced or made after the start can be read, unless it is a secret", async (t) => {
      const box = userBox(t, without);
      box.write(".gitconfig", "[user]\nname = Before\n");
      box.write(".netrc", "before");
      const contained = box.probe(CONTAIN);
      assert.equal(await contained.can("run", "git", "config", "user.name"), "Before\n");
      await box.sh("git config --global user.name After; cd; mkdir new .aws; rm .netrc");
      await box.sh("cd; for file in new/note .netrc .aws/canary .claude.json.tmp; do echo text > $file; done");
      assert.equal(await contained.can("run", "git", "config", "user.name"), "After\n");
      assert.equal(await contained.can("read", box.path("new/note")), "text\n");
      for (const file of [".netrc", ".aws/canary", ".claude.json.tmp"]) await contained.cannot("read", box.path(file));
      await contained.cannot("write", box.path("new/note"));
    });

    test("a policy file or a moved home folder inside the project is protected", async (t) => {
      const box = userBox(t, without);
      const [policy, own] = [box.write("project/policy.yaml", "version: 1\n"), box.write("project/own/canary", "")];
      const source = box.write("project/src/main", "");
      const flags = [...CONTAIN, "--policy", policy, "--home", "own"];
      await (await box.stops(flags, [["write", policy], ["write", own]])).can("write", source);
    });

    test("the wrapper and other processes cannot be signalled or traced", async (t) => {
      const box = userBox(t, without);
      // Stands for the app. It lets anyone trace it, as some systems otherwise allow that only to ancestors.
      const traceable = "import ctypes; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0); print(1); input()";
      const app = box.start([SYSTEM_PYTHON, "-uc", traceable]).child;
      await once(app.stdout, "data");
      const on = (pid) => [["send_signal", pid], ["set_limit", pid], ["read", `/proc/${pid}/environ`]];
      const contained = await box.stops(CONTAIN, [...on(app.pid), ["trace", app.pid]]);
      const control = box.probe([]);
      for (const attempt of on(control.child.pid)) await control.can(...attempt);
      for (const attempt of [...on(contained.child.pid), ["trace", contained.child.pid]]) await contained.cannot(...attempt);
      assert.equal(await contained.can("signal_own_child"), -15);
    });
  });
}
