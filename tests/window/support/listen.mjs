import { once } from "node:events";
import http from "node:http";

/** Serves on a free loopback port until the test ends, and gives the address. */
export async function listen(t, handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}
