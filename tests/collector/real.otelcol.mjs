// OTELCOL=path: a real OpenTelemetry Collector reads what we send, and passes it on to the tests' receiver.
import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";

import { serve, stop } from "../http/support.mjs";
import { freePort, scratch } from "../support/scratch.mjs";
import { blockCommand, callTools, diagnosed, numbered, receiver } from "./support.mjs";

assert.ok(process.env.OTELCOL, "set OTELCOL to the path of otelcol");
const OTELCOL = path.resolve(process.env.OTELCOL);

const config = (address, next) => ({
  receivers: { otlp: { protocols: { http: { endpoint: address } } } },
  exporters: { otlphttp: { endpoint: next, sending_queue: { enabled: false } } },
  service: {
    pipelines: { logs: { receivers: ["otlp"], exporters: ["otlphttp"] } },
    telemetry: { logs: { level: "warn" }, metrics: { level: "none" } },
  },
});

for (const protocol of ["http/protobuf", "http/json"]) {
  for (const compression of ["none", "gzip"]) {
    test(`a collector that starts late gets every event as ${protocol}, compression ${compression}`, async (t) => {
      const box = scratch(t);
      const [address, behind] = [`127.0.0.1:${await freePort()}`, await receiver(t, box)];
      const env = {
        OTEL_EXPORTER_OTLP_ENDPOINT: `http://${address}`,
        OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
        OTEL_EXPORTER_OTLP_COMPRESSION: compression,
      };
      const server = await serve(box, ["--otel"], { env });
      await callTools(box, numbered(600));
      blockCommand(box, "DB_PASS=hunter2 rm -rf ~");
      await diagnosed(box, /cannot be reached/);

      const file = box.write("otelcol.yaml", JSON.stringify(config(address, behind.origin)));
      box.spawn(OTELCOL, ["--config", file], { stdio: ["ignore", "ignore", "inherit"] });
      await Promise.all(["tool0", "tool599", "Bash"].map(behind.has));
      assert.deepEqual(behind.names().sort(), [...numbered(600), "Bash"].sort());
      const { event, severityNumber, resource } = behind.records.find((record) => record.event.name === "Bash");
      assert.deepEqual([event.decision, severityNumber, resource["service.name"]], ["blocked", "SEVERITY_NUMBER_ERROR", "agent-firewall"]);
      assert.match(event.arguments, /\[masked\] rm -rf ~/);
      await diagnosed(box, /events go to .*; 0 events waiting/);
      await stop(server);
    });
  }
}
