// @ts-check
// npm run package [-- --debug]: builds this system's installer, with the app and the command line side by side.
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

import { ensureTools } from "./lib/prerequisites.mjs";
import { buildUi, built, fail, nodeTool, output, run } from "./lib/run.mjs";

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

const COMPLETIONS = {
  bash: "/usr/share/bash-completion/completions/agent-firewall",
  zsh: "/usr/share/zsh/vendor-completions/_agent-firewall",
  fish: "/usr/share/fish/vendor_completions.d/agent-firewall.fish",
};
const files = Object.entries(COMPLETIONS).map(([shell, installed]) => {
  const script = output([cli, "completions", shell]) ?? fail(`cannot make the completions for ${shell}`);
  fs.writeFileSync(`${staged}.${shell}`, `${script}\n`);
  return [installed, `${staged}.${shell}`];
});

const bundles = path.join(dir, "bundle");
fs.rmSync(bundles, { recursive: true, force: true });
const config = JSON.stringify({ bundle: { externalBin: [staged], linux: { deb: { files: Object.fromEntries(files) } } } });
run([...nodeTool("@tauri-apps/cli", "tauri"), "bundle", "--config", config, ...(values.debug ? ["--debug"] : [])]);

// Tauri names an installer after the product, space and all.
for (const file of fs.readdirSync(bundles, { recursive: true, encoding: "utf8" })) {
  if (!/^\w+[/\\]Agent Firewall_[^/\\]+\.(deb|dmg|exe)$/.test(file)) continue;
  const installer = path.join(bundles, file.replace("Agent Firewall", name));
  fs.renameSync(path.join(bundles, file), installer);
  console.log(`The installer is ${installer}`);
}
