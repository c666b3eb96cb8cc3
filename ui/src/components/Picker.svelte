<!-- @component A list on the left and the chosen entry's details on the right. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";
  import Text from "./Text.svelte";

  interface Props {
    label: string;
    entries: T[];
    /** What an entry is known by, so that the choice stays on it when others come and go. */
    keyOf: (entry: T) => string | number;
    /** The chosen entry's. */
    key?: string | number;
    describe: (entry: T) => { title: string; hint: string };
    children: Snippet<[T]>;
  }

  let { label, entries, keyOf, key = $bindable(), describe, children }: Props = $props();
  const name = $props.id();
  const chosen = $derived(entries.find((entry) => keyOf(entry) === key) ?? entries[0]);

  $effect(() => {
    if (chosen !== undefined) key = keyOf(chosen);
  });
</script>

<div class="picker">
  <div class="entries" role="radiogroup" aria-label={label}>
    {#each entries as entry, index (keyOf(entry))}
      {const { title, hint } = $derived(describe(entry))}
      <label class={{ chosen: entry === chosen }}>
        <input type="radio" {name} value={index} checked={entry === chosen} onchange={() => (key = keyOf(entry))} />
        <span class="title clip"><Text value={title} /></span>
        <span class="muted small clip"><Text value={hint} /></span>
      </label>
    {/each}
  </div>
  <div class="details stack">
    {#if chosen !== undefined}{#key keyOf(chosen)}{@render children(chosen)}{/key}{/if}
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
