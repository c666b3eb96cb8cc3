// The window shortens a path only where it begins with the home folder or the project's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import ts from "typescript";

const source = readFileSync(new URL("../../ui/src/lib/folders.ts", import.meta.url), "utf8");
const script = ts.transpile(source, { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ESNext });
const { replaceFolder } = await import(`data:text/javascript,${encodeURIComponent(script)}`);

test("a folder is replaced at the start of a path", () => {
  assert.equal(replaceFolder('/home/me/a and "/home/me/b"', "/home/me", "~/"), '~/a and "~/b"');
});

test("a path that only passes through a folder of that name stays whole", () => {
  for (const path of ["/backup/app/db", "./app/db", "~/app/db", "/application/db"]) {
    assert.equal(replaceFolder(path, "/app", ""), path);
  }
});
