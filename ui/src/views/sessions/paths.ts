import { replaceFolder } from "../../lib/folders";
import { shortPath } from "../../lib/hosts.svelte";

/** `text`, with its paths into the project written from the project's folder. */
export function inProject(text: string, project: string): string {
  return shortPath(project ? replaceFolder(text, project, "") : text);
}
