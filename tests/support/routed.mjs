// A remote server as the first release's protect left it: pointed at a route of the proxy.
const HOME = ".agent-firewall";

/** Writes `file` with the one server `name`, routed through the proxy at `listen`. Gives the file's text from before. */
export function routeAsFirstRelease(box, { host, file, name, entry, listen = "127.0.0.1:17880" }) {
  const id = name.replaceAll(" ", "-");
  const local = `http://${listen}/mcp/${id}`;
  const config = (url) => JSON.stringify({ mcpServers: { [name]: { ...entry, url } } });
  const path = box.write(file, config(local));
  const note = { server: `${path}#${name}`, upstream: entry.url, literal: JSON.stringify(entry.url), local };
  const routes = { version: 1, routes: { [id]: entry.url }, origins: { [id]: { host, server: name } } };
  box.write(`${HOME}/routes.json`, JSON.stringify(routes));
  box.write(`${HOME}/hosts.json`, JSON.stringify({ version: 1, files: { [path]: {} }, routes: { [id]: note } }));
  return config(entry.url);
}
