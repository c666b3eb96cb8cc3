import { app } from "../../lib/app.svelte";
import type { Prompt } from "../../lib/generated/api";

export const asker = ({ host }: Prompt): string => app.hostName(host) || "An agent";

export function headline(prompt: Prompt): string {
  const { server, method, name } = prompt;
  const deed = method === "resources/read" ? "read" : "use";
  const place = server && server !== "built-in" ? ` on ${server}` : "";
  return `${asker(prompt)} wants to ${deed} ${name || method}${place}`;
}
