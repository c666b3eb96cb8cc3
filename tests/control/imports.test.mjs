// The modules of the control crate import one another in one direction only.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const SOURCE = fileURLToPath(new URL("../../src-tauri/crates/control/src", import.meta.url));

/** The paths that `text` names from `crate::` or `super::`, with braces multiplied out. */
function pathsIn(text) {
  const code = text.replace(/\/\/.*/g, "").split(/#\[cfg\(test\)\]\s*mod \w+ \{/)[0];
  let flat = code.replace(/\s+/g, " ");
  const group = /((?:\w+::)+)\{([^{}]*)\}/;
  while (group.test(flat)) {
    flat = flat.replace(group, (_, prefix, names) => names.split(",").map((name) => prefix + name.trim()).join(","));
  }
  return (flat.match(/\b(?:crate|super)(?:::\w+)+/g) ?? []).map((path) => path.split("::"));
}

/** For each module, the modules beside it that it, or anything inside it, names. */
function imports(files) {
  const modules = new Map(Object.entries(files).map(([file, text]) => [file.replace(/(\/mod)?\.rs$/, ""), text]));
  const exported = new Map();
  for (const [, module, names] of (files["lib.rs"] ?? "").matchAll(/pub use (\w+)::([^;]+);/g)) {
    for (const name of names.match(/\w+/g)) exported.set(name, module);
  }
  const graph = new Map();
  for (const [module, text] of modules) {
    const from = module.split("/");
    for (const path of pathsIn(text)) {
      const ups = path.filter((part) => part === "super").length;
      const to = path[0] === "crate" ? path.slice(1) : [...from.slice(0, -ups), ...path.slice(ups)];
      to[0] = exported.get(to[0]) ?? to[0];
      const fork = from.findIndex((part, depth) => part !== to[depth]);
      if (fork < 0) continue;
      const importer = from.slice(0, fork + 1).join("/");
      const imported = to.slice(0, fork + 1).join("/");
      if (modules.has(imported)) graph.set(importer, new Set(graph.get(importer)).add(imported));
    }
  }
  return graph;
}

function findCircle(graph) {
  const cleared = new Set();
  function follow(module, trail) {
    if (trail.includes(module)) return [...trail.slice(trail.indexOf(module)), module].join(" -> ");
    if (cleared.has(module)) return undefined;
    cleared.add(module);
    return [...(graph.get(module) ?? [])].map((next) => follow(next, [...trail, module])).find(Boolean);
  }
  return [...graph.keys()].map((module) => follow(module, [])).find(Boolean);
}

test("a circle is found through braces, folders and the crate's own exports", () => {
  const files = {
    "lib.rs": "pub use a::{Thing};",
    "a.rs": "use crate::{b::{self, Other}, c};",
    "b/mod.rs": "",
    "b/inner.rs": "fn f(_: crate::Thing) {}",
  };
  assert.equal(findCircle(imports(files)), "a -> b -> a");
  assert.equal(findCircle(imports({ "b/x.rs": "use super::y::Y;", "b/y.rs": "use super::x::X;" })), "b/x -> b/y -> b/x");
});

test("the control crate has no circle of imports", () => {
  const names = readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith(".rs"));
  const graph = imports(Object.fromEntries(names.map((name) => [name, readFileSync(join(SOURCE, name), "utf8")])));
  assert.ok(graph.get("status").has("control"), "the imports were read");
  assert.equal(findCircle(graph), undefined);
});
