// The completions and the two reference pages keep up with the program.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { ROOT, scratch } from "../support/scratch.mjs";

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** Each command under `words`, with its flags, as the help has them. */
function commands(box, words = []) {
  const help = box.run([...words, "--help"]).stdout;
  const below = all(/^Commands:\n([^]*?)\n\n/m.exec(help)?.[1] ?? "", /^ {2}(\S+)/gm).filter((word) => word !== "help");
  const flags = all(help, /^ +(?:-\w, )?(--[\w-]+)/gm);
  return [{ words, flags }, ...below.flatMap((word) => commands(box, [...words, word]))];
}

test("docs/cli.md has every command and flag, and no other flag", (t) => {
  const [page, known] = [read("docs/cli.md"), commands(scratch(t))];
  assert.ok(known.length > 10);
  assert.deepEqual(known.filter(({ words }) => !page.includes(words.join(" "))), []);
  const sorted = (flags) => [...new Set(flags)].sort();
  assert.deepEqual(sorted(all(page, /(?<![\w-])(--[a-z][\w-]*)/g)), sorted(known.flatMap(({ flags }) => flags)));
});

test("docs/api.md has every request and notice", () => {
  const [page, types] = [read("docs/api.md"), read("ui/src/lib/generated/api.ts")];
  const names = [...all(types, /"op": "(\w+)"/g), ...all(/^export type Notice = [^]*?;\n\n/m.exec(types)[0], /"kind": "(\w+)"/g)];
  assert.ok(names.length > 40);
  assert.deepEqual(names.filter((name) => !page.includes(`\`${name}\``)), []);
});

test("bash completes commands and flags, and the other shells' scripts know them too", (t) => {
  const box = scratch(t);
  const script = box.write("completions.bash", box.run(["completions", "bash"]).stdout);
  const complete = (...words) => {
    const line = `source "$0"; COMP_WORDS=(agent-firewall "$@"); COMP_CWORD=$#
      "$(complete -p agent-firewall | grep -oP '(?<=-F )\\S+')" agent-firewall "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"
      echo "\${COMPREPLY[@]}"`;
    return spawnSync("bash", ["-c", line, script, ...words], { encoding: "utf8", env: box.env }).stdout.trim();
  };
  assert.deepEqual([complete("doc"), complete("log", "--fol")], ["doctor", "--follow"]);
  for (const shell of ["zsh", "fish", "powershell", "elvish"]) {
    assert.match(box.run(["completions", shell]).stdout, /allow-bin/, shell);
  }
});
