/** What every view shares, kept current by the backend's notices. */
import { BackendError, call, subscribe } from "./backend";
import { draft } from "./draft.svelte";
import { list, message } from "./format";
import type { About, Event, Notice, Prompt, Settings, Status, Uncovered } from "./generated/api";
import { Loader, throttled } from "./loader.svelte";
import { query } from "./query.svelte";
import { route } from "./route.svelte";
import { attempt, toasts } from "./toasts.svelte";

function announce(found: Uncovered[]): void {
  const names = (entries: Uncovered[]) =>
    list(entries.map(({ host, name }) => (name === "hook" ? `${host}’s own shell` : `${name} in ${host}`)));
  const exposed = found.filter((entry) => !entry.protected);
  const action = { label: "Review", run: () => route.go("servers") };
  if (exposed.length) toasts.show({ text: `Not protected: ${names(exposed)}.`, tone: "warn", action });
  else if (found.length) toasts.done(`Protected automatically: ${names(found)}.`);
}

function warnOfExposure(events: Event[]): void {
  const event = events.findLast(({ exposed }) => exposed);
  if (!event?.exposed) return;
  const action = { label: "Show", run: () => query.show({}, undefined, event.seq) };
  toasts.show({ text: `Rotate ${list(event.exposed)}: the model has seen the value.`, tone: "bad", action });
}

class App {
  phase = $state<"starting" | "ready" | "locked" | "failed">("starting");
  failure = $state("");
  connected = $state(true);

  // No view is drawn before `start` has set these.
  about = $state.raw() as About;
  status = $state.raw() as Status;

  prompts = $state.raw<Prompt[]>([]);
  readonly settings = new Loader(() => call("settings"));
  readonly servers = new Loader(() => call("servers"));
  readonly withheld = new Loader(() => call("withheld"));
  readonly #ruleNames = new Loader(async () => new Map(Object.entries(await call("rule_names"))));

  #worthAWelcome = $state(false);
  readonly welcoming = $derived(this.#worthAWelcome && this.settings.value?.onboarded === false);

  #listeners: { kinds: Notice["kind"][]; listener: (notice?: Notice) => void }[] = [];
  readonly #reloadServers = throttled(this.servers.reload, 300);

  async start(): Promise<void> {
    try {
      [this.about, this.status] = await Promise.all([call("about"), call("status"), this.settings.reload()]);
      // Someone who opens the dashboard of a running proxy has come to see its traffic.
      this.#worthAWelcome =
        this.about.desktop || (this.status.state === "unprotected" && this.status.coverage.hosts > 0);
      draft.restore(this.about.policyFile);
      this.phase = "ready";
      await subscribe({
        notice: (notice) => this.#take(notice),
        navigate: (view) => route.go(view),
        connected: (connected) => {
          this.connected = connected;
          if (connected) void attempt(() => this.#refresh());
        },
      });
    } catch (error) {
      this.failure = message(error);
      this.phase = error instanceof BackendError && error.kind === "unauthorized" ? "locked" : "failed";
    }
  }

  /** Calls `listener` whenever the log has grown, until the returned function is called. */
  onEvents(listener: () => void): () => void {
    return this.onNotice(["events"], listener);
  }

  /** `listener` is also called, without a notice, when some may have been missed. */
  onNotice(kinds: Notice["kind"][], listener: (notice?: Notice) => void): () => void {
    const entry = { kinds, listener };
    this.#listeners.push(entry);
    return () => (this.#listeners = this.#listeners.filter((other) => other !== entry));
  }

  async changeSettings(changes: Partial<Settings>): Promise<void> {
    this.settings.value = await call("update_settings", { changes });
  }

  setStatus(change: Promise<Status>): Promise<void> {
    return this.#unlessOvertaken("status", change);
  }

  hostName(id = ""): string {
    return this.servers.value?.scan.hosts.find((host) => host.id === id)?.name ?? id;
  }

  /** A rule in words. The user's own rules go by their ids. */
  ruleName(id = ""): string {
    return this.#ruleNames.value?.get(id) ?? id;
  }

  async #refresh(): Promise<void> {
    for (const loader of [this.settings, this.servers, this.withheld, this.#ruleNames, draft.saved])
      void loader.reload();
    for (const { listener } of this.#listeners) listener();
    await Promise.all([this.setStatus(call("status")), this.#unlessOvertaken("prompts", call("prompts"))]);
  }

  /** A notice that arrives while an answer is on its way may be newer, and no other would follow to put that right. */
  async #unlessOvertaken<K extends "status" | "prompts">(key: K, answer: Promise<App[K]>): Promise<void> {
    const before = this[key];
    const value = await answer;
    if (this[key] === before) (this as App)[key] = value;
  }

  #take(notice: Notice): void {
    for (const { kinds, listener } of this.#listeners) if (kinds.includes(notice.kind)) listener(notice);
    switch (notice.kind) {
      case "status":
        this.status = notice.status;
        return;
      case "prompts":
        this.prompts = notice.prompts;
        return;
      case "events":
        return warnOfExposure(notice.events);
      case "policy":
        return void draft.saved.reload();
      case "settings":
        return void this.settings.reload();
      case "withheld":
        return void this.withheld.reload();
      case "servers":
        return this.#reloadServers();
      case "uncovered":
        return announce(notice.found);
    }
  }
}

export const app = new App();
