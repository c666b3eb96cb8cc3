<!-- @component A view: a toolbar over a scrolling column, or over content that lays itself out (`flush`). -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Column from "./Column.svelte";

  let {
    title,
    flush = false,
    lead,
    actions,
    children,
  }: { title: string; flush?: boolean; lead?: Snippet; actions?: Snippet; children: Snippet } = $props();
</script>

<header class="row">
  <h1>{title}</h1>
  {@render lead?.()}
  <span class="grow"></span>
  {@render actions?.()}
</header>
{#if flush}
  {@render children()}
{:else}
  <Column>{@render children()}</Column>
{/if}

<style>
  header {
    flex: none;
    height: 50px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  h1 {
    margin-right: 8px;
    font-size: var(--size-title);
  }
</style>
