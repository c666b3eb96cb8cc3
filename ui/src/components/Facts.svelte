<!-- @component Names and values in two columns. Empty values are left out. -->
<script lang="ts">
  import Text from "./Text.svelte";

  let { facts }: { facts: Record<string, string | null | undefined> } = $props();
</script>

<dl class="small">
  {#each Object.entries(facts) as [name, value] (name)}
    {#if value}
      <dt class="muted">{name}</dt>
      <dd><Text {value} /></dd>
    {/if}
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    gap: 4px 16px;
  }
</style>
