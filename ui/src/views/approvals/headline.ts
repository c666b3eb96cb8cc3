import { app } from "../../lib/app.svelte";
import type { Prompt } from "../../lib/generated/api";

export function headline({ host, server, method, name }: Prompt): string {
  const deed = method === "resources/read" ? "read" : "use";
  return `${app.hostName(host) || "An agent"} wants to ${deed} ${name || method}${server && ` on ${server}`}`;
}
