<!-- @component What the firewall did that mattered. Each number opens its events. -->
<script lang="ts">
  import Emblem from "../../components/Emblem.svelte";
  import { number } from "../../lib/format";
  import type { Highlights } from "../../lib/generated/api";
  import { query, type Range } from "../../lib/query.svelte";
  import { HIGHLIGHTS } from "../../lib/words";

  let { highlights, range }: { highlights: Highlights; range: Range } = $props();

  const UNITS: Record<keyof Highlights, string> = {
    saved: "before a loss",
    masked: "in results",
    hijacks: "for your answer",
  };
  const KEYS = Object.keys(UNITS) as (keyof Highlights)[];
</script>

<div class="tiles" role="group" aria-label="What mattered">
  {#each KEYS as key (key)}
    {const { label, icon, tone } = $derived(HIGHLIGHTS[key])}
    <button type="button" class="row" data-highlight={key} onclick={() => query.show({ [key]: true }, range)}>
      <Emblem {icon} tone={highlights[key] ? tone : "plain"} size={36} />
      <span class="lines grow">
        <span class="label">{label}</span>
        <span class="muted small clip">{UNITS[key]}</span>
      </span>
      <strong class={["numeric", { muted: !highlights[key] }]}>{number(highlights[key])}</strong>
    </button>
  {/each}
</div>

<style>
  .tiles {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: 12px;
  }

  button {
    gap: 10px;
    padding: 10px 14px 10px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background-color: var(--surface);
  }

  button:hover {
    background-image: linear-gradient(var(--hover), var(--hover));
  }

  .lines {
    display: grid;
    line-height: 1.3;
  }

  .label {
    font-weight: 500;
  }

  strong {
    font-size: var(--size-display);
  }
</style>
