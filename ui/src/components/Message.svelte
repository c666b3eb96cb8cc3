<!-- @component One of the backend's sentences, which are written for a terminal: with code in backticks and times in UTC. -->
<script lang="ts">
  import { withLocalTimes } from "../lib/format";
  import Text from "./Text.svelte";

  let { value }: { value: string } = $props();
  const parts = $derived(value.split(/`([^`\n]+)`/));
</script>

{#each parts as part, index (index)}{#if index % 2}<code><Text value={part} /></code>{:else}<Text
      value={withLocalTimes(part)}
    />{/if}{/each}
