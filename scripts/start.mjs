// @ts-check
// npm start [-- --debug]: builds and opens the app. With no display, it serves the same UI to a browser.
import { spawn } from "node:child_process";
import { parseArgs } from "node:util";

import { ensureTools } from "./lib/prerequisites.mjs";
import { buildUi, built, run } from "./lib/run.mjs";

const { values } = parseArgs({
  options: { debug: { type: "boolean" }, ui: { type: "string", default: "127.0.0.1:8081" } },
});
const profile = values.debug ? "debug" : "release";
const hasDisplay = process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

if (hasDisplay) ensureTools("cli", "app");
else ensureTools("cli");
console.log("Building Agent Firewall. The first build takes several minutes.");
buildUi();
run(["cargo", "build", "--locked", ...(values.debug ? [] : ["--release"]), ...(hasDisplay ? ["--workspace"] : [])]);

if (!hasDisplay) console.log("There is no display, so open the address below in a browser.");
const child = hasDisplay
  ? spawn(built(profile, "agent-firewall-app"), { stdio: "inherit" })
  : spawn(built(profile, "agent-firewall"), ["serve", "--ui", values.ui, "--policy-write"], { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 1));
