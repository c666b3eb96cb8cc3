<!-- @component Decisions over time. Each total and each bar opens its events. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import { dayAndTime, MINUTE, number } from "../../lib/format";
  import type { Counts, Decision, Stats } from "../../lib/generated/api";
  import { query, startOf, type Range } from "../../lib/query.svelte";
  import { DECISIONS } from "../../lib/words";
  import { roundedUp, ticksOf } from "./axes";

  let { stats, range, seconds }: { stats: Stats; range: Range; seconds: number } = $props();

  const KINDS = Object.keys(DECISIONS) as Decision[];
  const sum = (counts: Counts) => KINDS.reduce((total, kind) => total + counts[kind], 0);

  const width = $derived(seconds * 1000);
  const first = $derived(Math.floor((range.now - range.minutes * MINUTE) / width));
  const columns = $derived(Math.floor(range.now / width) - first + 1);
  const peak = $derived(roundedUp(Math.max(2, ...stats.buckets.map(({ counts }) => sum(counts)))));
  const ticks = $derived(ticksOf(first * width, columns * width));
  let pointed = $state("");

  function describe(start: number, counts: Counts): string {
    const parts = KINDS.filter((kind) => counts[kind]).map(
      (kind) => `${number(counts[kind])} ${DECISIONS[kind].label.toLowerCase()}`,
    );
    return `${dayAndTime(start)}: ${parts.join(", ")}`;
  }

  /** The first bar counts only from the start of the range. No bar counts the firewall's own notices. */
  function showBar(from: number) {
    const since = new Date(Math.max(from, Date.parse(startOf(range)))).toISOString();
    query.show({ decisions: KINDS, since, until: new Date(from + width).toISOString() });
  }

  function step(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    const next = {
      ArrowLeft: event.currentTarget.previousElementSibling,
      ArrowRight: event.currentTarget.nextElementSibling,
    }[event.key];
    if (next instanceof HTMLButtonElement) next.focus();
  }
</script>

<div class="stack">
  <div class="totals">
    {#each KINDS.toReversed() as kind (kind)}
      <button type="button" onclick={() => query.show({ decisions: [kind] }, range)}>
        <Badge {...DECISIONS[kind]} bare />
        <strong class="numeric">{number(stats.totals[kind])}</strong>
      </button>
    {/each}
  </div>
  <div class="frame">
    <div class="scale muted numeric" aria-hidden="true">
      {#if stats.buckets.length}{#each [peak, peak / 2] as level (level)}<span>{number(level)}</span>{/each}{/if}
    </div>
    <div
      class={["plot", { ruled: stats.buckets.length }]}
      role="group"
      aria-label="Decisions over time"
      style:grid-template-columns="repeat({columns}, minmax(0, 1fr))"
    >
      {#each stats.buckets as { start, counts }, index (start)}
        {const from = $derived(Date.parse(start))}
        {const label = $derived(describe(from, counts))}
        <button
          type="button"
          aria-label={label}
          tabindex={index === stats.buckets.length - 1 ? 0 : -1}
          style:grid-column={Math.min(columns, Math.floor(from / width) - first + 1)}
          onclick={() => showBar(from)}
          onkeydown={step}
          onpointerenter={() => (pointed = label)}
          onfocus={() => (pointed = label)}
          onpointerleave={() => (pointed = "")}
          onblur={() => (pointed = "")}
        >
          {#each KINDS.filter((kind) => counts[kind]) as kind (kind)}
            <span class={kind} style:height="{(100 * counts[kind]) / peak}%"></span>
          {/each}
        </button>
      {:else}
        <p class="muted">No traffic in this period. It shows here as soon as a protected agent uses a tool.</p>
      {/each}
    </div>
    <div class="axis muted small numeric" aria-hidden="true">
      {#if pointed}
        <span class="pointed">{pointed}</span>
      {:else}
        {#each ticks as { label, share } (share)}<span style:left="{100 * share}%">{label}</span>{/each}
      {/if}
    </div>
  </div>
</div>

<style>
  .totals {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 150px));
    margin: -6px -8px 0;
  }

  .totals button {
    display: grid;
    padding: 6px 8px 4px;
    border-radius: var(--radius);
  }

  strong {
    font-size: var(--size-display);
  }

  button:hover {
    background: var(--hover);
  }

  .frame {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    margin-top: 4px;
  }

  .scale {
    display: grid;
    grid-area: 1 / 2;
    font-size: 11px;
    line-height: 0;
  }

  .scale span {
    padding-left: 8px;
  }

  .ruled {
    background: linear-gradient(var(--line) 1px, transparent 0) 0 0 / 100% 50%;
  }

  .plot {
    grid-area: 1 / 1;
    display: grid;
    grid-template-rows: 100%;
    gap: 3px;
    /* Takes what the rest of Overview leaves, so that a calm day needs no scrolling. */
    height: clamp(72px, 100vh - 754px, 200px);
    border-bottom: 1px solid var(--line-strong);
  }

  .plot p {
    grid-column: 1 / -1;
    place-self: center;
  }

  .plot button {
    display: flex;
    flex-direction: column;
    grid-row: 1;
    justify-content: flex-end;
    gap: 1px;
  }

  .plot span {
    width: 100%;
    min-height: 3px;
  }

  .plot span:first-child {
    border-radius: 2px 2px 0 0;
  }

  .allowed {
    background: var(--chart-allowed);
  }

  .flagged {
    background: var(--chart-flagged);
  }

  .would_block {
    background: var(--chart-would-block);
  }

  .blocked {
    background: var(--chart-blocked);
  }

  .axis {
    position: relative;
    height: 18px;
    margin: 5px 0 -4px;
  }

  .axis span {
    position: absolute;
    translate: -50%;
    white-space: nowrap;
  }

  .pointed {
    left: 50%;
    color: var(--text);
  }
</style>
