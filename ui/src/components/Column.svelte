<!-- @component The scrolling column in which cards stand. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  let { children }: { children: Snippet } = $props();
</script>

<div class="scroller"><div class="column">{@render children()}</div></div>

<style>
  .scroller {
    position: relative;
    flex: 1;
    min-height: 0;
    overflow: auto;
  }

  .column {
    display: flex;
    flex-direction: column;
    gap: 18px;
    max-width: 1120px;
    min-height: 100%;
    margin: 0 auto;
    padding: var(--gutter);
  }
</style>
