<!-- @component A list on the left and the chosen entry's details on the right. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";
  import Text from "./Text.svelte";

  interface Props {
    label: string;
    entries: T[];
    describe: (entry: T) => { title: string; hint: string };
    children: Snippet<[T]>;
  }

  let { label, entries, describe, children }: Props = $props();
  const name = $props.id();
  let at = $state(0);
  const chosen = $derived(entries[at] ?? entries[0]);
</script>

<div class="picker">
  <div class="entries" role="radiogroup" aria-label={label}>
    {#each entries as entry, index (index)}
      {const { title, hint } = $derived(describe(entry))}
      <label class={{ chosen: entry === chosen }}>
        <input type="radio" {name} value={index} bind:group={at} />
        <span class="title clip"><Text value={title} /></span>
        <span class="muted small clip"><Text value={hint} /></span>
      </label>
    {/each}
  </div>
  <div class="details stack">
    {#if chosen !== undefined}{#key at}{@render children(chosen)}{/key}{/if}
  </div>
</div>

<style>
  .picker {
    display: grid;
    flex: 1;
    grid-template-columns: clamp(210px, 26%, 300px) minmax(0, 1fr);
    min-height: 0;
  }

  .entries {
    padding: 8px;
    overflow: auto;
    border-right: 1px solid var(--line);
  }

  label {
    position: relative;
    display: grid;
    padding: 6px 12px;
    border-radius: var(--radius);
  }

  label:hover {
    background: var(--hover);
  }

  label.chosen {
    background: var(--accent-tint);
  }

  input {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    margin: 0;
    border-radius: inherit;
    appearance: none;
  }

  .title {
    font-weight: 500;
  }

  .details {
    padding: 16px var(--gutter);
    overflow: auto;
    background: var(--surface);
  }
</style>
