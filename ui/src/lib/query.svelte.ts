/** The Activity view's filter. It outlives the view, and other views set it. */
import { MINUTE } from "./format";
import type { Filter, Preset } from "./generated/api";
import { route } from "./route.svelte";

const EVERYTHING: Filter = {
  search: "",
  decisions: [],
  host: "",
  server: "",
  method: "",
  name: "",
  rule: "",
  since: null,
  until: null,
};

class Query {
  filter = $state.raw(EVERYTHING);
  /** A time range that moves with the clock. It replaces `since`. */
  lastMinutes = $state<number | null>(null);
  /** The event whose details are open. */
  selected = $state<number>();

  readonly narrowed = $derived(this.lastMinutes !== null || Object.values(this.filter).some((part) => part?.length));

  change(part: Partial<Filter>): void {
    this.filter = { ...this.filter, ...part };
  }

  replace(filter: Partial<Filter> = {}, lastMinutes: number | null = null): void {
    this.filter = { ...EVERYTHING, ...filter };
    this.lastMinutes = lastMinutes;
  }

  /** Opens Activity on this filter. */
  show(filter: Partial<Filter>, lastMinutes: number | null = null, selected?: number): void {
    this.replace(filter, lastMinutes);
    this.selected = selected;
    route.go("activity");
  }

  /** The filter as of now. */
  resolve(): Filter {
    return this.lastMinutes === null
      ? this.filter
      : { ...this.filter, since: new Date(Date.now() - this.lastMinutes * MINUTE).toISOString() };
  }

  asPreset(name: string): Preset {
    return { name, filter: this.filter, last_minutes: this.lastMinutes };
  }
}

export const query = new Query();

export const RANGES = [
  { minutes: 60, label: "Last hour", bucketSeconds: 60 },
  { minutes: 24 * 60, label: "Last 24 hours", bucketSeconds: 30 * 60 },
  { minutes: 7 * 24 * 60, label: "Last 7 days", bucketSeconds: 3 * 3600 },
  { minutes: 30 * 24 * 60, label: "Last 30 days", bucketSeconds: 12 * 3600 },
] as const;
