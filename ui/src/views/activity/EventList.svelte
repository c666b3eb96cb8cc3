<!-- @component The rows. Only those in sight exist, and none moves while the user scrolls, points or reads. -->
<script lang="ts">
  import { flushSync, tick, untrack } from "svelte";
  import Avatar from "../../components/Avatar.svelte";
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Icon from "../../components/Icon.svelte";
  import Message from "../../components/Message.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import type { Feed } from "../../lib/feed.svelte";
  import { count, isToday, number, shortTime } from "../../lib/format";
  import { shortPath } from "../../lib/hosts.svelte";
  import { query } from "../../lib/query.svelte";
  import { visible } from "../../lib/visible";
  import { gistOf, lastPart, lookOf, subjectOf } from "../../lib/words";

  let { feed, reading }: { feed: Feed; reading: boolean } = $props();

  const ROW = 28;
  const SPARE_ROWS = 6;
  const POINTING_MS = 2000;
  const GIST_LENGTH = 200;

  let scroller: HTMLElement;
  let top = $state(0);
  let height = $state(0);
  let pointing = $state(false);
  let pointingTimer = 0;
  let cursor = $derived(query.selected);
  let browsing = $state(false);

  const start = $derived(Math.max(0, Math.floor(top / ROW) - SPARE_ROWS));
  const end = $derived(Math.ceil((top + height) / ROW) + SPARE_ROWS);
  const rows = $derived(feed.events.slice(start, end));
  const spansDays = $derived(feed.events.slice(-1).some(({ ts }) => !isToday(ts)));
  const still = $derived(reading || pointing || browsing || top > 0 || feed.skipped > 0);

  $effect(() => {
    if (feed.waiting.length && !feed.loading && (!still || !feed.events.length)) untrack(() => feed.release());
  });
  $effect(() => {
    if (end + 60 > feed.events.length) untrack(() => feed.fetchOlder());
  });
  $effect(() => {
    if (start < 30 && feed.skipped) untrack(() => feed.fetchSkipped(keepPlace));
  });

  /** Rows have been put in front of the ones in sight. */
  function keepPlace(added: number) {
    const place = top + added * ROW;
    top = place;
    flushSync();
    scroller.scrollTop = place;
  }

  export function focus(): void {
    scroller.focus();
  }

  export function scrollToTop(): void {
    if (top) scroller.scrollTop = top = 0;
  }

  function showNewest() {
    scrollToTop();
    feed.release();
  }

  function point() {
    pointing = true;
    clearTimeout(pointingTimer);
    pointingTimer = window.setTimeout(() => (pointing = false), POINTING_MS);
  }

  function moveTo(wanted: number) {
    const index = Math.max(0, Math.min(wanted, feed.events.length - 1));
    cursor = feed.events[index]?.seq;
    browsing = true;
    if (reading) query.selected = cursor;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, (index + 1) * ROW - height), index * ROW);
  }

  async function moveToEdge(edge: "Home" | "End") {
    if (edge === "End") await feed.jumpToOldest();
    else if (feed.skipped) await feed.open();
    await tick();
    moveTo(edge === "End" ? Infinity : 0);
  }

  function press(event: KeyboardEvent) {
    const at = feed.events.findIndex(({ seq }) => seq === cursor);
    const page = Math.floor(height / ROW);
    const target = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
    }[event.key];
    if (target !== undefined) moveTo(target);
    else if (event.key === "Home" || event.key === "End") void moveToEdge(event.key);
    else if (event.key === "Enter") query.selected = feed.events[Math.max(at, 0)]?.seq;
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  }

  /** The first Escape closes the details and keeps the place; the second lets the list run again. */
  function leave() {
    const place = reading ? cursor : undefined;
    query.selected = undefined;
    cursor = place;
    browsing = place !== undefined;
  }
</script>

<div class="list" style:--time={spansDays ? "92px" : "58px"}>
  <div class="columns head muted small" aria-hidden="true">
    <span>Time</span><span>Decision</span><span class="host">Host</span><span class="server">Server</span>
    <span class="folder">Folder</span><span>Action</span><span class="rule">Rule</span>
  </div>
  <div
    class="scroller"
    role="listbox"
    tabindex="0"
    aria-label="Events"
    aria-activedescendant={rows.some(({ seq }) => seq === cursor) ? `event-${cursor}` : undefined}
    bind:this={scroller}
    bind:clientHeight={height}
    onscroll={() => (top = scroller.scrollTop)}
    onkeydown={press}
    onblur={() => (browsing = false)}
    onpointermove={point}
    onpointerleave={() => (pointing = false)}
  >
    <div class="sheet" style:height="{feed.events.length * ROW}px" style:padding-top="{start * ROW}px">
      <!-- Keyed by place in the first page, so that a new filter refills the rows instead of building them again. -->
      {#each rows as event, index (start + index - feed.prepended)}
        {const host = $derived(app.hostName(event.host))}
        <!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus -->
        <div
          class="columns small"
          id="event-{event.seq}"
          role="option"
          aria-selected={event.seq === cursor}
          aria-posinset={feed.skipped + start + index + 1}
          aria-setsize={feed.total}
          data-decision={event.decision}
          style:height="{ROW}px"
          onclick={() => (query.selected = event.seq)}
        >
          <span class="muted numeric clip">{shortTime(event.ts)}</span>
          <Badge {...lookOf(event)} bare />
          <span class="host row">
            {#if event.host}<Avatar name={host} size={16} /><span class="clip"><Text value={host} /></span>{/if}
          </span>
          <span class="server clip"><Text value={event.server ?? ""} /></span>
          <span class="folder muted clip" title={visible(event.folder ?? "")}>
            <Text value={lastPart(shortPath(event.folder ?? ""))} />
          </span>
          <span class="clip">
            {#if event.transport === "system"}
              <Message value={gistOf(event)} />
            {:else}
              {#if event.saved}<span class="saved" title="Saved first, and can be undone">
                  <Icon name="undo" tone="good" size={12} />
                </span>{/if}
              <span class="subject"><Text value={subjectOf(event).slice(0, GIST_LENGTH)} /></span>
              <span class="muted"><Text value={shortPath(gistOf(event)).slice(0, GIST_LENGTH)} /></span>
            {/if}
          </span>
          <span class="rule muted clip"><Text value={app.ruleName(event.policyRule)} /></span>
        </div>
      {/each}
    </div>
  </div>
  {#if feed.waiting.length && still}
    <div class="new">
      <Button kind="primary" icon="up" onclick={showNewest}>
        {feed.overflowed ? `${number(feed.waiting.length)}+ new events` : count(feed.waiting.length, "new event")}
      </Button>
    </div>
  {/if}
</div>

<style>
  .list {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    container-type: inline-size;
  }

  .scroller {
    flex: 1;
    min-height: 0;
    overflow-y: auto;
    overflow-anchor: none;
    outline-offset: -2px;
  }

  .scroller[aria-activedescendant] {
    outline: none;
  }

  .columns {
    display: grid;
    grid-template-columns: var(--time) 92px 118px 72px 72px minmax(0, 1fr) 17%;
    align-items: center;
    gap: 12px;
    padding: 0 12px 0 var(--gutter);
    border-bottom: 1px solid color-mix(in srgb, var(--line) 55%, transparent);
    cursor: default;
  }

  .head {
    flex: none;
    height: 28px;
    border-color: var(--line);
    font-weight: 500;
  }

  [role="option"] {
    contain: strict;
  }

  [role="option"]:hover {
    background: var(--hover);
  }

  [role="option"][aria-selected="true"] {
    background: var(--accent-tint);
  }

  .scroller:focus-visible [aria-selected="true"] {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }

  .host {
    gap: 6px;
  }

  .saved {
    display: inline-block;
    vertical-align: -1px;
  }

  .subject {
    margin-right: 5px;
    font-weight: 500;
  }

  .new {
    position: absolute;
    top: 1px;
    right: 12px;
    font-size: var(--size-small);
  }

  @container (width < 940px) {
    .columns {
      grid-template-columns: var(--time) 92px 118px 64px 64px minmax(0, 1fr);
    }

    .rule {
      display: none;
    }
  }

  @container (width < 700px) {
    .columns {
      grid-template-columns: var(--time) 92px 118px minmax(0, 1fr);
    }

    .server,
    .folder {
      display: none;
    }
  }

  @container (width < 600px) {
    .columns {
      grid-template-columns: var(--time) 92px minmax(0, 1fr);
      gap: 8px;
    }

    .host {
      display: none;
    }
  }
</style>
