/** The only module that talks to the backend: over Tauri in the app, over HTTP in a browser. */
import { invoke, isTauri } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type {
  Answer,
  ExportFormat,
  Failure,
  Filter,
  HostOperation,
  HostSelection,
  Notice,
  Op,
  Params,
  Reply,
  SelfTestResult,
} from "./generated/api";

export class BackendError extends Error {
  readonly kind: Failure["kind"] | "unauthorized";

  constructor(kind: BackendError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The backend gives the fields that a filter or a selection leaves out their defaults. */
type Sparse<T> = T extends Filter | HostSelection ? Partial<T> : T extends HostOperation ? SparseFields<T> : T;
type SparseFields<T> = { [K in keyof T]: Sparse<T[K]> };

export type Operation = Sparse<HostOperation>;

export const inApp = isTauri();

const TOKEN = "token";
const token = () => sessionStorage.getItem(TOKEN) ?? "";

export function useToken(value: string): void {
  sessionStorage.setItem(TOKEN, value);
}

/** The token in a pasted address or line of output; any other text is taken to be the token itself. */
export function tokenIn(pasted: string): string {
  const parameter = /https?:\/\/\S*[#?&](token=[^&#\s]+)/.exec(pasted)?.[1];
  return new URLSearchParams(parameter).get(TOKEN) ?? pasted;
}

/** Moves a token out of the address, so that it is not bookmarked or shown. Says whether there was one. */
export function takeTokenFromAddress(): boolean {
  const given =
    new URLSearchParams(location.hash.slice(1)).get(TOKEN) ?? new URLSearchParams(location.search).get(TOKEN);
  if (given === null) return false;
  useToken(given);
  history.replaceState(null, "", location.pathname);
  return true;
}

async function command<T>(name: string, args?: Record<string, unknown>): Promise<T> {
  try {
    return await invoke<T>(name, args);
  } catch (error) {
    const { kind, message } =
      typeof error === "string" ? ({ kind: "failed", message: error } as const) : (error as Failure);
    throw new BackendError(kind, message);
  }
}

async function post<T>(request: object): Promise<T> {
  const headers = { authorization: `Bearer ${token()}`, "content-type": "application/json" };
  const response = await fetch("/api/rpc", { method: "POST", headers, body: JSON.stringify(request) }).catch(() => {
    throw new BackendError("failed", "Agent Firewall does not answer. Check that it is still running.");
  });
  if (response.ok) return (await response.json()) as T;
  if (response.status === 401) throw new BackendError("unauthorized", "The access token is missing or wrong.");
  if (!response.headers.get("content-type")?.includes("json")) throw new BackendError("failed", await response.text());
  const { kind, message } = (await response.json()) as Failure;
  throw new BackendError(kind, message);
}

export function call<O extends Op>(
  op: O,
  ...[params]: object extends Params<O> ? [Params<O>?] : [SparseFields<Params<O>>]
): Promise<Reply<O>> {
  const request = { op, ...params };
  return inApp ? command("call", { request }) : post(request);
}

export interface Subscriber {
  notice(notice: Notice): void;
  /** Notices may have been missed before each `true`. */
  connected(connected: boolean): void;
  /** The tray asks for a view. */
  navigate(view: string): void;
}

export async function subscribe(subscriber: Subscriber): Promise<void> {
  if (inApp) {
    await listen<Notice>("notice", ({ payload }) => subscriber.notice(payload));
    await listen<string>("navigate", ({ payload }) => subscriber.navigate(payload));
    subscriber.connected(true);
    return;
  }
  const source = new EventSource(`/api/notices?token=${encodeURIComponent(token())}`);
  source.onmessage = ({ data }: MessageEvent<string>) => subscriber.notice(JSON.parse(data) as Notice);
  source.onopen = () => subscriber.connected(true);
  source.onerror = () => subscriber.connected(false);
}

export const selfTest = (): Promise<SelfTestResult> => (inApp ? command("self_test") : call("self_test"));

/** Saves the matching events as a file. False if the user cancelled. */
export async function exportEvents(filter: Partial<Filter>, format: ExportFormat): Promise<boolean> {
  const name = `agent-firewall-activity.${format}`;
  const text = await call("export", { filter, format });
  if (inApp) return command("save_file", { name, text });
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
  return true;
}

/** What only the desktop app can do. */
export const desktop = {
  answer: (id: number, choice: Answer) => command<null>("answer", { id, choice }),
  pickFolder: () => command<string | null>("pick_folder"),
  startsAtLogin: () => command<boolean>("autostart"),
  setStartAtLogin: (enabled: boolean) => command<null>("set_autostart", { enabled }),
};
