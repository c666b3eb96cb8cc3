<script lang="ts">
  import { untrack } from "svelte";
  import Button from "../../components/Button.svelte";
  import Empty from "../../components/Empty.svelte";
  import Menu from "../../components/Menu.svelte";
  import Page from "../../components/Page.svelte";
  import Search from "../../components/Search.svelte";
  import { app } from "../../lib/app.svelte";
  import { call, exportEvents } from "../../lib/backend";
  import { Feed } from "../../lib/feed.svelte";
  import { count } from "../../lib/format";
  import type { ExportFormat, Filter } from "../../lib/generated/api";
  import { derive } from "../../lib/loader.svelte";
  import { query } from "../../lib/query.svelte";
  import { route } from "../../lib/route.svelte";
  import { toasts } from "../../lib/toasts.svelte";
  import EventDetail from "./EventDetail.svelte";
  import EventList from "./EventList.svelte";
  import Filters from "./Filters.svelte";
  import Presets from "./Presets.svelte";

  /** How often a relative range moves on. */
  const ADVANCE_MS = 30_000;

  query.restore();
  const feed = new Feed();
  let list = $state<EventList>();
  /** The event that another view opened, which may lie beyond the rows that are loaded. */
  const opened = query.selected;
  const linked = derive(async () => (opened === undefined ? null : call("event", { seq: opened })));
  const selected = $derived(
    query.selected === undefined ? undefined : [...feed.events, linked.value].find((event) => event?.seq === query.selected),
  );

  $effect(() => {
    const filter = query.resolve();
    if (route.view !== "activity") return;
    query.store();
    untrack(() => void show(filter));
  });
  $effect(() => {
    const timer = setInterval(advance, ADVANCE_MS);
    return () => clearInterval(timer);
  });
  $effect(() => app.onEvents(() => feed.fetchNewer()));
  $effect(() =>
    app.onNotice(["events"], (notice) => {
      if (notice?.kind === "events") feed.takeAnswers(notice.events);
    }),
  );
  $effect(() => () => (query.selected = undefined));

  async function show(filter: Filter) {
    list?.scrollToTop();
    await feed.open(filter);
    if (!selected && !feed.loading && !linked.loading) query.selected = undefined;
  }

  async function advance() {
    if (query.lastMinutes === null) return;
    query.advance();
    await feed.moveStart(query.resolve());
  }

  async function save(format: ExportFormat) {
    await advance();
    if (await exportEvents(query.resolve(), format)) toasts.done("The events were exported.");
  }

  function closeDetail() {
    query.selected = undefined;
    list?.focus();
  }
</script>

<svelte:window onpopstate={() => query.restore()} />

<Page title="Activity" flush>
  {#snippet lead()}
    {#if feed.total !== undefined}<span class="muted numeric clip" data-total={feed.total}>
        {count(feed.total, "event")}
      </span>{/if}
  {/snippet}
  {#snippet actions()}
    <Search
      label="Search activity"
      value={query.filter.search}
      onchange={(search) => query.change({ search })}
      onleave={() => list?.focus()}
    />
    <Presets />
    <Menu
      label="Export"
      icon="export"
      items={[
        { label: "As CSV", run: () => save("csv") },
        { label: "As JSON lines", run: () => save("jsonl") },
      ]}
    />
  {/snippet}
  <Filters />
  <div class="panes" aria-busy={feed.loading}>
    {#if feed.error}
      <Empty icon="warning" tone="bad" title="The log cannot be read" hint={feed.error}>
        <Button onclick={() => feed.open()}>Try again</Button>
      </Empty>
    {:else if feed.events.length || feed.waiting.length}
      <EventList bind:this={list} {feed} reading={Boolean(selected)} />
      {#if selected}{#key selected.seq}<EventDetail event={selected} onclose={closeDetail} />{/key}{/if}
    {:else if feed.total === undefined}
      <span class="unseen" role="status" data-loading>Loading…</span>
    {:else if query.narrowed}
      <Empty icon="search" title="No events match" hint="Try fewer words or a longer period.">
        <Button onclick={() => query.replace()}>Clear filters</Button>
      </Empty>
    {:else}
      <Empty
        icon="activity"
        title="No activity yet"
        hint="Each call shows here as it happens. Restart an agent once after you protect it."
      >
        <Button onclick={() => route.go("servers")}>Open Servers</Button>
      </Empty>
    {/if}
  </div>
</Page>

<style>
  .panes {
    display: flex;
    flex: 1;
    min-height: 0;
    background: var(--surface);
  }
</style>
