<!-- @component Shows a loader's value, or that it is loading, or why it failed. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";
  import type { Loader } from "../lib/loader.svelte";
  import Button from "./Button.svelte";
  import Empty from "./Empty.svelte";
  import Icon from "./Icon.svelte";

  let {
    from,
    waiting = "Loading…",
    children,
  }: { from: Loader<T>; waiting?: string; children: Snippet<[T]> } = $props();
</script>

{#if from.error}
  <Empty icon="warning" tone="bad" title="That did not work" hint={from.error}>
    <Button onclick={from.reload}>Try again</Button>
  </Empty>
{:else if from.value === undefined}
  <div class="row muted" role="status" data-loading><Icon name="spinner" />{waiting}</div>
{:else}
  {@render children(from.value)}
{/if}

<style>
  div {
    flex: 1;
    justify-content: center;
    min-height: 96px;
    /* A quick answer never flashes a spinner. */
    animation: appear 0s 0.25s backwards;
  }

  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
