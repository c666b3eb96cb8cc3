// Started from the desktop, the app sends to the collector that the user's terminal knows.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { callTools, receiver } from "../collector/support.mjs";
import { desktop } from "../support/window.mjs";

test("it takes the variables from the login shell, and keeps them from its children", async (t) => {
  const desk = await desktop(t, { collector: { enabled: true } });
  const { box } = desk;
  const collector = await receiver(t, box);
  box.write(".bash_profile", `export OTEL_EXPORTER_OTLP_ENDPOINT=${collector.origin} OTEL_EXPORTER_OTLP_HEADERS=x-key=hunter2`);
  desk.env.SHELL = "/bin/bash";
  const app = desk.launch(["--hidden"]);
  await desk.tray.item("Quit");
  await callTools(box, ["read"]);
  await collector.has("read");
  assert.equal(collector.requests[0].headers["x-key"], "hunter2");
  assert.doesNotMatch(fs.readFileSync(`/proc/${app.pid}/environ`, "utf8"), /OTEL_/);
});
