// The terminal under `run`: a real interactive shell on a terminal of the test's own.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { isRunning, until } from "../support/scratch.mjs";
import { FIREWALL, KERNELS, SYSTEM_PYTHON, here, stopsOnlyInside, userBox } from "./support.mjs";

const TERMINAL = here("terminal.py");

const AGENT = `
import os, signal, sys
signal.signal(signal.SIGWINCH, lambda *_: print("size", *os.get_terminal_size()))
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
print("started on", open("/dev/tty").isatty())
for line in sys.stdin:
    if line == "suspend\\n":
        os.kill(os.getpid(), signal.SIGSTOP)
    elif line == "quit\\n":
        sys.exit(7)
    print("heard", line.strip())
`;

const TYPIST = `
import fcntl, termios
try:
    for key in b"echo typed-$((1+1))\\n":
        fcntl.ioctl(0, termios.TIOCSTI, bytes([key]))
except PermissionError:
    print("refused")
`;

async function terminal(box) {
  const peer = box.start([SYSTEM_PYTHON, TERMINAL]);
  const shown = () => peer.messages.map((message) => message.shown).join("");
  let seen = 0;
  async function expect(pattern) {
    const found = await until(() => pattern.exec(shown().slice(seen)), pattern).catch(() => assert.fail(`${pattern} in ${shown()}`));
    seen += found.index + found[0].length;
  }
  await expect(/ready> /);
  return { peer, shown, expect, type: (text, pattern) => (peer.send({ text }), expect(pattern)) };
}

for (const { without, title } of KERNELS) {
  describe(title, () => {
    test("resizing, Ctrl+C, job control and the exit code work as usual", async (t) => {
      const box = userBox(t, without);
      box.write("project/agent.py", AGENT);
      const { peer, shown, expect, type } = await terminal(box);
      await type(`${FIREWALL} run -- python3 agent.py\n`, /started on True/);
      peer.send({ rows: 31, columns: 97 });
      await expect(/size 97 31/);
      await type("\x03", /interrupted/);
      for (const stop of ["\x1a", "suspend\n"]) {
        await type(stop, /Stopped.*ready> /s);
        await type("fg\n", /agent\.py/);
        await type("again\n", /heard again/);
      }
      await type("quit\n", /ready> /);
      await type("echo code $?\n", /code 7/);
      assert.equal(shown().match(/interrupted/g).length, 1);

      await type(`${FIREWALL} run -- sh -c 'echo begun-$((1+1)); sleep 300'\n`, /begun-2/);
      await type("\x03", /ready> /);
      await type("echo code $?\n", /code 130/);

      await type(`for round in 1 2; do ${FIREWALL} run -- sh -c "echo round-$round; exec sleep 300"; done\n`, /round-1/);
      await type("\x03", /ready> /);
      assert.doesNotMatch(shown(), /round-2/);
    });

    test("nothing inside can type into the terminal, or stay on it", async (t) => {
      const box = userBox(t, without);
      box.write("project/typist.py", TYPIST);
      const { shown, type } = await terminal(box);
      await type(`${FIREWALL} run -- python3 typist.py\n`, /refused.*ready> /s);
      // What is waiting to be read at the end, such as a terminal's answer to an escape code, is not for the shell.
      await type(`${FIREWALL} run -- sh -c 'echo waiting-$((1+1)); read line'\n`, /waiting-2/);
      await type("line\necho typed-$((1+1))\n", /ready> /);
      await type(`${FIREWALL} run -- sh -c '(setsid sleep 300 & echo $! > pid)'; echo ended-$?\n`, /ended-0/);
      assert.ok(!isRunning(Number(box.read("project/pid"))));
      assert.doesNotMatch(shown(), /typed-2/);
      // Newer systems refuse this to everybody.
      await type("python3 typist.py\n", /typed-2|refused/);
    });

    test("it can make terminals of its own, and cannot open the user's others", async (t) => {
      const box = userBox(t, without);
      const agent = box.agent();
      assert.equal((await agent.can("make_terminal"))[0], "ab");
      const [, other] = await box.control().can("make_terminal");
      await stopsOnlyInside(box, agent, [["open_terminal", other]]);
    });
  });
}

for (const signal of ["SIGINT", "SIGHUP", "SIGTERM", "SIGKILL"]) {
  test(`${signal} to run ends the agent, and run by the same signal`, async (t) => {
    const peer = userBox(t).start([FIREWALL, "run", "--", "sh", "-c", "echo $$; exec sleep 300"]);
    const pid = await until(() => peer.messages[0]);
    peer.child.kill(signal);
    assert.equal(await peer.exited, signal);
    await until(() => !isRunning(pid));
  });
}

test("a command that does not exist is named", async (t) => {
  const peer = userBox(t).start([FIREWALL, "run", "--", "no-such-agent"]);
  assert.equal(await peer.exited, 1);
  assert.match(peer.stderr, /cannot start no-such-agent: No such file/);
});
