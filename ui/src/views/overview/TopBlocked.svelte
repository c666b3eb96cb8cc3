<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Empty from "../../components/Empty.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { number } from "../../lib/format";
  import type { Stats } from "../../lib/generated/api";
  import { query, type Range } from "../../lib/query.svelte";

  let { stats, range }: { stats: Stats; range: Range } = $props();

  const GROUPS = [
    { value: "rule", label: "Rule" },
    { value: "name", label: "Tool" },
    { value: "server", label: "Server" },
    { value: "method", label: "Method" },
  ] as const;
  let group = $state<(typeof GROUPS)[number]["value"]>("rule");
  const tallies = $derived(
    { rule: stats.top_rules, name: stats.top_tools, server: stats.top_servers, method: stats.top_methods }[group].slice(
      0,
      7,
    ),
  );
  const peak = $derived(tallies[0]?.count ?? 1);
</script>

<Card title="Top blocked by">
  {#snippet actions()}<Segmented
      label="Top blocked by"
      value={group}
      options={GROUPS}
      onchange={(chosen) => (group = chosen)}
    />{/snippet}
  {#if tallies.length}
    <ol>
      {#each tallies as { key, count } (key)}
        <li>
          <button
            type="button"
            onclick={() => query.show({ decisions: ["blocked", "would_block"], [group]: key }, range)}
          >
            <span class="clip"><Text value={group === "rule" ? app.ruleName(key) : key} /></span>
            <span class="track"><span style:width="{(100 * count) / peak}%"></span></span>
            <span class="numeric count">{number(count)}</span>
          </button>
        </li>
      {/each}
    </ol>
  {:else}
    <Empty title="Nothing to rank" hint="The most common causes of a block will show here." />
  {/if}
</Card>

<style>
  ol {
    padding: 6px;
  }

  button {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 24% minmax(24px, auto);
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 32px;
    padding: 0 8px;
    border-radius: var(--radius);
  }

  button:hover {
    background: var(--hover);
  }

  .track,
  .track span {
    display: block;
    min-width: 5px;
    height: 5px;
    border-radius: 3px;
    background: var(--sunken);
  }

  .track span {
    background: var(--chart-blocked);
  }

  .count {
    text-align: right;
  }
</style>
