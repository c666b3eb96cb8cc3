// @ts-check
// npm run package [-- --debug]: builds this system's installer, with the app and the command line side by side.
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

import { ensureTools } from "./lib/prerequisites.mjs";
import { buildUi, built, nodeTool, output, run } from "./lib/run.mjs";

const { values } = parseArgs({ options: { debug: { type: "boolean" } } });

ensureTools("cli", "app");
buildUi();
run(["cargo", "build", "--locked", "--workspace", ...(values.debug ? [] : ["--release"])]);

// Tauri wants a bundled program's name to end in the target. It is named only here, because in tauri.conf.json
// every build of the app would copy it over the one that cargo has just built.
const cli = built(values.debug ? "debug" : "release", "agent-firewall");
const { dir, name, ext } = path.parse(cli);
const staged = path.join(dir, "sidecar", name);
fs.mkdirSync(path.dirname(staged), { recursive: true });
fs.copyFileSync(cli, `${staged}-${output(["rustc", "--print", "host-tuple"])}${ext}`);

const config = JSON.stringify({ bundle: { externalBin: [staged] } });
run([...nodeTool("@tauri-apps/cli", "tauri"), "bundle", "--config", config, ...(values.debug ? ["--debug"] : [])]);
