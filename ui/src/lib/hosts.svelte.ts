/** Changing the hosts' files: at once, or after a look at the diff. */
import { app } from "./app.svelte";
import { call, type Operation } from "./backend";
import { replaceFolder } from "./folders";
import { count } from "./format";
import type { FileProblem, HostOutcome, HostReport, HostSelection } from "./generated/api";
import { toasts } from "./toasts.svelte";

export const VERBS: Record<Operation["action"], string> = {
  protect: "Protect",
  unprotect: "Unprotect",
  restore: "Restore",
};

export function describeProblem({ path, line, column, message }: FileProblem): string {
  return `${shortPath(path)}${line === null ? "" : `, line ${line}, column ${column ?? 1}`}: ${message}`;
}

/** Writes the user's home folder as `~`, when our own home lies directly in it. */
export function shortPath(text: string): string {
  const home = /^(.+)[/\\]\.agent-firewall$/.exec(app.about.home)?.[1];
  return home ? (text === home ? "~" : replaceFolder(text, home, "~/")) : text;
}

export const serversOf = (host: HostReport) => host.files.flatMap((file) => file.servers);

export const isPresent = (host: HostReport): boolean =>
  host.installed || host.files.length > 0 || host.deletedFiles.length > 0;

/** Project files are included only if the user has opted in. */
export function protect(selection: Partial<HostSelection> = {}): Operation {
  return {
    action: "protect",
    selection: { projectFiles: app.settings.value?.protect_projects ?? false, ...selection },
  };
}

export const unprotect = (selection: Partial<HostSelection> = {}): Operation => ({ action: "unprotect", selection });

export async function apply(operation: Operation): Promise<HostOutcome> {
  const outcome = await call("apply_hosts", { operation });
  await app.servers.reload();
  return outcome;
}

/** Names the switch that kept this operation from the servers in project files, if it did. */
export function waitingProjects({ action, selection }: Operation): string {
  if (action !== "protect" || selection.projectFiles || selection.servers?.length || selection.local === false) return "";
  const hosts = app.servers.value?.scan.hosts.filter(({ id }) => selection.hosts?.includes(id) ?? true) ?? [];
  const files = hosts.flatMap((host) => host.files).filter(({ scope }) => scope === "project");
  const waiting = files.flatMap((file) => file.servers).filter(({ status }) => status === "unprotected");
  if (!waiting.length) return "";
  const servers = count(waiting.length, "server in a project waits", "servers in projects wait");
  return `${servers} for “Protect project files too” in Settings.`;
}

export function report({ changes, errors }: HostOutcome, remark = ""): void {
  const changed = changes.length ? `Changed ${count(changes.length, "file")}. Restart the agents to pick this up.` : "";
  const done = `${changed} ${remark}`.trim() || "Nothing was changed.";
  if (errors.length) toasts.fail(`${done} Left alone: ${errors.map(describeProblem).join("; ")}`);
  else toasts.done(done);
}

export const run = async (operation: Operation): Promise<void> =>
  report(await apply(operation), waitingProjects(operation));

export interface Confirmation {
  confirm: () => Promise<void>;
  /** What it does besides changing files, so that it can be confirmed even if no file would change. */
  also?: string;
}

class Preview {
  current = $state.raw<{ title: string; operation: Operation } & Confirmation>();

  open(title: string, operation: Operation, confirm = () => run(operation), also?: string): void {
    this.current = { title, operation, confirm, also };
  }

  close = (): void => {
    this.current = undefined;
  };
}

export const preview = new Preview();
