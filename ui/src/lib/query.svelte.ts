/** The Activity view's filter. It outlives the view, and other views set it. */
import { MINUTE, utcTime } from "./format";
import type { Filter, Preset } from "./generated/api";
import { recall, remember } from "./remembered";
import { route } from "./route.svelte";

/** What Activity shows until the user chooses otherwise, and what Overview counts. */
export const USUAL: Filter = {
  search: "",
  decisions: [],
  host: "",
  server: "",
  method: "",
  name: "",
  rule: "",
  session: "",
  folder: "",
  hide_routine: true,
  saved: false,
  masked: false,
  hijacks: false,
  since: null,
  until: null,
};

/** A time range that moves with the clock. */
export interface Range {
  minutes: number;
  /** The time that it is counted back from, until the clock next moves it. */
  now: number;
}

export const startOf = ({ minutes, now }: Range): string => utcTime(now - minutes * MINUTE);

class Query {
  filter = $state.raw(USUAL);
  /** It replaces `since`. */
  lastMinutes = $state<number | null>(null);
  /** The event whose details are open. */
  selected = $state<number>();
  #now = Date.now();

  readonly narrowed = $derived(this.lastMinutes !== null || JSON.stringify(this.filter) !== JSON.stringify(USUAL));

  change(part: Partial<Filter>): void {
    this.replace({ ...this.filter, ...part }, this.lastMinutes);
  }

  replace(filter: Partial<Filter> = {}, lastMinutes: number | null = null): void {
    this.filter = { ...USUAL, ...filter };
    this.lastMinutes = lastMinutes;
    this.#now = Date.now();
  }

  /** Opens Activity on this filter. */
  show(filter: Partial<Filter>, range?: Range, selected?: number): void {
    this.replace(filter, range?.minutes);
    this.#now = range?.now ?? this.#now;
    this.selected = selected;
    route.go("activity");
    this.store();
  }

  /** Moves the range up to the present. */
  advance(): void {
    this.#now = Date.now();
  }

  resolve(): Filter {
    const minutes = this.lastMinutes;
    const since = minutes === null ? this.filter.since : startOf({ minutes, now: this.#now });
    // Whoever picks a method wants to see it, even if it is a handshake.
    return { ...this.filter, since, hide_routine: this.filter.hide_routine && !this.filter.method };
  }

  asPreset(name: string): Preset {
    return { name, filter: this.filter, last_minutes: this.lastMinutes };
  }

  store(): void {
    remember("query", this.asPreset(""));
  }

  /** Takes up the filter that this entry of the browser's history had, if it is another. */
  restore(): void {
    const stored = recall<Preset>("query");
    if (!stored) this.advance();
    else if (JSON.stringify(stored) !== JSON.stringify(this.asPreset("")))
      this.replace(stored.filter, stored.last_minutes);
  }
}

export const query = new Query();

export const RANGES = [
  { minutes: 60, label: "Last hour", bucketSeconds: 60 },
  { minutes: 24 * 60, label: "Last 24 hours", bucketSeconds: 30 * 60 },
  { minutes: 7 * 24 * 60, label: "Last 7 days", bucketSeconds: 3 * 3600 },
  { minutes: 30 * 24 * 60, label: "Last 30 days", bucketSeconds: 12 * 3600 },
] as const;
