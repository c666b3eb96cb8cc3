export const VIEWS = ["overview", "sessions", "activity", "approvals", "servers", "policy", "settings"] as const;
export type View = (typeof VIEWS)[number];

export const sessionAddress = (id: string, step?: number): string =>
  `#/sessions/${encodeURIComponent(id)}${step === undefined ? "" : `/${step}`}`;

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** The address is `#/view`, which a section and an entry in it may follow. */
class Route {
  #hash = $state(location.hash);
  readonly view: View = $derived(VIEWS.find((view) => view === this.#hash.split("/")[1]) ?? "overview");
  readonly section = $derived(decoded(this.#hash.split("/")[2] ?? ""));
  readonly entry = $derived(this.#hash.split("/")[3] ?? "");

  constructor() {
    addEventListener("hashchange", () => (this.#hash = location.hash));
  }

  go(view: string, section?: string): void {
    this.#hash = location.hash = section ? `#/${view}/${section}` : `#/${view}`;
  }
}

export const route = new Route();
