// The bridge before real servers, in every revision.
import assert from "node:assert/strict";
import { test } from "node:test";

import { here, listening, nodeServer } from "../http/support.mjs";
import { textOf } from "../support/peer.mjs";
import { PYTHON, npmBin, scratch } from "../support/scratch.mjs";
import { GREETING, INITIALIZED, MODERN, connect } from "./support.mjs";

for (const [transport, path] of [["streamableHttp", "/mcp"], ["sse", "/sse"]]) {
  test(`server-everything over ${transport}, in each revision with a handshake`, async (t) => {
    const box = scratch(t);
    const { origin } = await nodeServer(box, [npmBin("mcp-server-everything"), transport]);
    for (const protocolVersion of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
      const peer = connect(box, [origin + path]);
      assert.equal((await peer.request("initialize", { ...GREETING, protocolVersion })).result.protocolVersion, protocolVersion);
      peer.send(INITIALIZED);
      assert.equal(textOf(await peer.call("echo", { message: "héllo" })), "Echo: héllo");
      assert.equal(await peer.end(), 0);
      assert.equal(peer.stderr, "");
    }
  });
}

test("the Python server gets the headers that 2026-07-28 wants, whether or not the tools were listed", async (t) => {
  const box = scratch(t);
  const { origin } = await listening(box, PYTHON, [here("server.py"), "streamable-http"]);
  for (const listsFirst of [true, false]) {
    const peer = connect(box, [`${origin}/mcp`]);
    if (listsFirst) await peer.request("tools/list", { _meta: MODERN });
    for (const region of ["eu", "Zürich\n", " ", "=?base64?ZXU=?="]) {
      const reply = await peer.request("tools/call", { name: "locate", arguments: { region, floor: 3 }, _meta: MODERN });
      assert.equal(textOf(reply), `${region} 3`);
    }
    assert.equal(peer.messages.length, listsFirst ? 5 : 4);
    const { error } = await peer.request("resources/read", { uri: "note://süd", _meta: MODERN });
    assert.equal(error.code, -32602, "the resource is missing, and no header is");
  }
});
