import { call } from "./backend";
import { message } from "./format";
import type { Event, Filter } from "./generated/api";

const PAGE = 120;
/** A list that nobody scrolls is cut back to this, so that a long day costs no memory. */
const KEPT = 2000;
/** Counting reads the whole log. Past this, the rows are drawn without their count. */
const COUNT_PATIENCE_MS = 100;

/** The events that match a filter, newest first, loaded a page at a time. New ones wait until `release`. */
export class Feed {
  events = $state.raw<Event[]>([]);
  /** Undefined until the first count is in. */
  total = $state<number>();
  waiting = $state.raw<Event[]>([]);
  /** More arrived than `waiting` holds. */
  overflowed = $state(false);
  /** How many have been put in front of the first page. */
  prepended = $state(0);
  /** How many newer ones are not loaded, after a jump to the oldest. */
  skipped = $state(0);
  loading = $state(false);
  error = $state("");

  #filter: Partial<Filter> = {};
  #hasOlder = false;
  #newest = 0;
  #turn = 0;
  #queued = { newer: false, older: false, skipped: false };
  #work: Promise<void> = Promise.resolve();

  open(filter: Partial<Filter> = this.#filter): Promise<void> {
    const turn = ++this.#turn;
    this.#filter = filter;
    this.#queued = { newer: false, older: false, skipped: false };
    this.loading = true;
    return this.#next(async () => {
      const { events } = await call("events", { filter, before: Number.MAX_SAFE_INTEGER, limit: PAGE });
      const oldest = events[PAGE - 1]?.seq;
      const showRows = () => {
        if (turn !== this.#turn) return;
        this.events = events;
        this.waiting = [];
        this.overflowed = false;
        this.prepended = 0;
        this.skipped = 0;
        this.#newest = events[0]?.seq ?? 0;
        this.#hasOlder = oldest !== undefined;
      };
      const timer = setTimeout(showRows, COUNT_PATIENCE_MS);
      const counted = oldest === undefined ? Promise.resolve(0) : call("count", { filter, before: oldest });
      const older = await counted.finally(() => clearTimeout(timer));
      return () => {
        showRows();
        this.total = events.length + older;
      };
    });
  }

  fetchNewer(): void {
    if (this.#queued.newer || this.overflowed) return;
    this.#queued.newer = true;
    void this.#next(async () => {
      this.#queued.newer = false;
      const after = this.waiting[0]?.seq ?? this.#newest;
      const { events } = await call("events", { filter: this.#filter, after, limit: PAGE });
      return () => {
        if (events.length) this.waiting = [...events, ...this.waiting];
        this.overflowed ||= events.length === PAGE || this.waiting.length > KEPT;
      };
    });
  }

  fetchOlder(): void {
    if (this.#queued.older || !this.#hasOlder) return;
    this.#queued.older = true;
    void this.#next(async () => {
      this.#queued.older = false;
      const { events } = await call("events", { filter: this.#filter, before: this.events.at(-1)?.seq, limit: PAGE });
      return () => {
        this.events = [...this.events, ...events];
        this.#hasOlder = events.length === PAGE;
      };
    });
  }

  /** Loads the oldest page in place of what is loaded, without all that lies between. */
  jumpToOldest(): Promise<void> {
    return this.#next(async () => {
      if (!this.#hasOlder) return () => {};
      const events = await this.#following(0);
      return () => {
        this.events = events;
        this.skipped = Math.max(0, (this.total ?? 0) - events.length);
        this.#hasOlder = false;
      };
    });
  }

  /** Puts the next page of what a jump skipped in front, and calls `added` with its length. */
  fetchSkipped(added: (count: number) => void): void {
    if (this.#queued.skipped || !this.skipped) return;
    this.#queued.skipped = true;
    void this.#next(async () => {
      this.#queued.skipped = false;
      const events = await this.#following(this.events[0]?.seq ?? 0);
      return () => {
        this.events = [...events, ...this.events];
        this.skipped = events.length < PAGE ? 0 : Math.max(0, this.skipped - PAGE);
        this.prepended += events.length;
        added(events.length);
      };
    });
  }

  /** Takes the same filter with a later `since`, and drops what falls out of it without moving the other rows. */
  moveStart(filter: Filter): Promise<void> {
    return this.#next(async () => {
      const total = await call("count", { filter, before: this.#newest + 1 });
      return () => {
        const start = Date.parse(filter.since ?? "");
        this.#filter = filter;
        this.events = this.events.filter(({ ts }) => Date.parse(ts) >= start);
        this.total = total;
        if (this.skipped && !this.events.length) void this.open();
      };
    });
  }

  /** The answer to a host's own prompt comes later, and changes the event of the call that it was about. */
  takeAnswers(news: Event[]): void {
    for (const answer of news.filter(({ method }) => method === "answer")) {
      void this.#next(async () => {
        const isAnswered = (event: Event) =>
          event.method !== "answer" && event.approval && event.call === answer.call && event.session === answer.session;
        const old = [...this.waiting, ...this.events].find(isAnswered);
        const fresh = old && (await call("event", { seq: old.seq }));
        return () => {
          if (!fresh) return;
          const renew = (event: Event) => (event.seq === fresh.seq ? fresh : event);
          this.events = this.events.map(renew);
          this.waiting = this.waiting.map(renew);
        };
      });
    }
  }

  release(): void {
    if (this.loading || !this.waiting.length) return;
    if (this.overflowed || this.skipped) return void this.open();
    const all = [...this.waiting, ...this.events];
    this.#hasOlder ||= all.length > KEPT;
    this.total = (this.total ?? 0) + this.waiting.length;
    this.prepended += this.waiting.length;
    this.#newest = all[0]?.seq ?? this.#newest;
    this.events = all.slice(0, KEPT);
    this.waiting = [];
  }

  /** The page that follows `seq`, newest first, without the events that wait. */
  async #following(seq: number): Promise<Event[]> {
    const events = await call("events_after", { filter: this.#filter, seq, limit: PAGE });
    return events.filter((event) => event.seq <= this.#newest).reverse();
  }

  /** Runs requests one at a time, and drops those of a filter that has been replaced. */
  #next(request: () => Promise<() => void>): Promise<void> {
    const turn = this.#turn;
    this.#work = this.#work.then(async () => {
      if (turn !== this.#turn) return;
      const outcome = await request().then(
        (apply) => ({ apply, error: "" }),
        (error: unknown) => ({ apply: undefined, error: message(error) }),
      );
      if (turn !== this.#turn) return;
      outcome.apply?.();
      this.error = outcome.error;
      this.loading = false;
    });
    return this.#work;
  }
}
