import { app } from "../../lib/app.svelte";
import type { Prompt } from "../../lib/generated/api";

export const asker = ({ host }: Prompt): string => app.hostName(host) || "An agent";

/** A question from the sandbox, about a host that a contained agent wants to reach. */
export const isConnection = ({ verdict }: Prompt): boolean => verdict.layer === "containment";

export function headline(prompt: Prompt): string {
  const { server, method, name } = prompt;
  if (isConnection(prompt)) return `${asker(prompt)} wants to connect to ${name}`;
  const deed = method === "resources/read" ? "read" : "use";
  const place = server && server !== "built-in" ? ` on ${server}` : "";
  return `${asker(prompt)} wants to ${deed} ${name || method}${place}`;
}
