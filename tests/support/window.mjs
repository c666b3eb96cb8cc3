// A private desktop for one test (Xvfb, a window manager, D-Bus, a scratch HOME), and the real app on it.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { promisify } from "node:util";

import { freePort, ROOT, scratch, until } from "./scratch.mjs";
import { Tray } from "./tray.mjs";
import { Page } from "./webdriver.mjs";

export { KEYS } from "./webdriver.mjs";

export const APP = process.env.AGENT_FIREWALL_APP ?? path.join(ROOT, "target/debug/agent-firewall-app");
export const TITLE = "Agent Firewall";

// No service directories, so nothing of the machine's own desktop is ever started.
const BUS_CONFIG = `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">
  <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`;

// An interrupt does not reach other process groups, so it must pass through the exit handlers.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

async function firstLine(child) {
  for await (const line of readline.createInterface({ input: child.stdout })) return line;
  throw new Error(`${child.spawnfile} did not start: ${child.errors}`);
}

/** Starts a desktop that ends with the test `t`. `settings` go into settings.json; the first run is over by default. */
export async function desktop(t, settings = {}) {
  const desk = new Desktop();
  t.after(() => desk.stop()); // Registered first, so that it runs before the HOME is removed.
  await desk.start(scratch(t), settings);
  return desk;
}

class Desktop {
  #children = [];

  async start(box, settings) {
    this.box = box;
    process.on("exit", this.#kill);
    this.proxy = `127.0.0.1:${await freePort()}`;
    const listeners = { proxy: this.proxy, ...settings.listeners };
    box.write(".agent-firewall/settings.json", JSON.stringify({ version: 1, onboarded: true, ...settings, listeners }));

    const runtime = box.path("run");
    fs.mkdirSync(runtime, { mode: 0o700 });
    this.env = { ...box.env, XDG_RUNTIME_DIR: runtime, LANG: "C.UTF-8", NO_AT_BRIDGE: "1" };
    const screen = this.#spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1600x1100x24", "-nolisten", "tcp", "-noreset"]);
    const bus = this.#spawn("dbus-daemon", ["--config-file", box.write("run/bus.conf", BUS_CONFIG), "--print-address"]);
    const [display, address] = await Promise.all([screen, bus].map(firstLine));
    Object.assign(this.env, { DISPLAY: `:${display}`, DBUS_SESSION_BUS_ADDRESS: address });
    this.#spawn("openbox", ["--sm-disable"]);
    await until(() => this.run("wmctrl", ["-m"]).catch(() => false), "the window manager");
    this.tray = new Tray(this);
  }

  /** Each child leads a process group, so that WebKit's helpers end with it. */
  #spawn(command, args, env) {
    const child = spawn(command, args, { cwd: this.box.home, env: { ...this.env, PATH: this.box.env.PATH, ...env }, detached: true });
    child.errors = "";
    child.on("error", (error) => (child.errors += error.message));
    child.stderr.on("data", (data) => (child.errors += data));
    this.#children.unshift(child);
    return child;
  }

  async stop() {
    process.off("exit", this.#kill);
    const running = this.#children.filter((child) => child.pid && child.exitCode === null && child.signalCode === null);
    this.#kill();
    await Promise.all(running.map((child) => once(child, "exit")));
  }

  #kill = () => {
    for (const child of this.#children.filter(({ pid }) => pid)) {
      try {
        // The two servers remove their sockets if they are asked politely.
        process.kill(-child.pid, ["Xvfb", "dbus-daemon"].includes(child.spawnfile) ? "SIGTERM" : "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
  };

  /** Runs a program on this desktop and gives what it printed. */
  async run(command, args) {
    return (await promisify(execFile)(command, args, { env: this.env })).stdout;
  }

  /** Starts the app as a user would. The child's `errors` holds its stderr. */
  launch(args = [], program = APP) {
    const app = this.#spawn(program, args);
    app.stdout.resume();
    return app;
  }

  /** The live processes of a launched app, WebKit's helpers included: `{ pid, name }`. */
  async processesOf(app) {
    const rows = (await this.run("ps", ["-e", "-o", "pgid=,pid=,stat=,comm="])).split("\n").map((row) => row.trim().split(/ +/));
    const live = rows.filter(([group, , state]) => Number(group) === app.pid && !state.startsWith("Z"));
    return live.map(([, pid, , name]) => ({ pid: Number(pid), name }));
  }

  /** Starts the app under WebDriver and gives its page. For the dark theme: `{ GTK_THEME: "Adwaita:dark" }`. */
  async open(env = {}, program = APP) {
    const port = await freePort();
    const driver = this.#spawn("WebKitWebDriver", [`--port=${port}`], { TAURI_WEBVIEW_AUTOMATION: "true", ...env });
    driver.stdout.resume();
    const page = await Page.connect(`http://127.0.0.1:${port}`, program).catch((cause) => {
      throw new Error(`the app did not open: ${driver.errors}`, { cause });
    });
    await page.find("body > *");
    return Object.assign(page, { errors: () => driver.errors });
  }

  /** The X id of the window or dialog with this title, if it is open. */
  async window(title = TITLE) {
    const listing = await this.run("wmctrl", ["-l"]).catch(() => ""); // It fails if a window goes meanwhile.
    return listing.split("\n").map((line) => line.match(/^(\S+)\s+\S+\s+\S+ (.*)$/)).find((match) => match?.[2] === title)?.[1];
  }

  /** Presses a window's close button. */
  async close(title = TITLE) {
    await this.run("wmctrl", ["-i", "-c", await until(() => this.window(title), `the window "${title}"`)]);
    await until(async () => !(await this.window(title)), `"${title}" to close`);
  }

  /** Sends input to a window or native dialog, as an xdotool command such as `"key", "Return"`. */
  async input(title, ...command) {
    const id = await until(() => this.window(title), `the window "${title}"`);
    await this.run("xdotool", ["windowactivate", "--sync", id, ...command]);
  }

  /** Answers the native save dialog with `file`, and gives the text that the app then writes. */
  async saveAs(file) {
    await this.input("Save File", "key", "ctrl+a", "type", file);
    await this.input("Save File", "key", "Return");
    await until(() => fs.existsSync(file), `${file} to be saved`);
    return fs.readFileSync(file, "utf8");
  }

  /** Starts a notification server, which `dunstctl` operates, and a record: the list that it gives grows by `{ title, body }`. */
  async notifications() {
    const seen = [];
    this.#spawn("dunst", []);
    await until(() => this.run("dunstctl", ["count"]).catch(() => false), "the notification server");
    const monitor = this.#spawn("busctl", ["--user", "--json=short", "monitor", "--match", "member=Notify"]);
    readline.createInterface({ input: monitor.stdout }).on("line", (line) => {
      const { member, payload } = JSON.parse(line);
      if (member === "Notify") seen.push({ title: payload.data[3], body: payload.data[4] });
    });
    await until(() => monitor.errors.includes("Monitoring"), "the bus monitor");
    return seen;
  }
}
