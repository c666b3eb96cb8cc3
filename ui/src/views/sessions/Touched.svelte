<!-- @component The files that a session changed and the hosts that it reached, as far as its calls show. -->
<script lang="ts">
  import Text from "../../components/Text.svelte";
  import { number } from "../../lib/format";

  let { files, hosts, contained }: { files: string[]; hosts: string[]; contained: boolean } = $props();

  const FEW = 6;
  const opened = $state<Record<string, boolean>>({});
  const lists = $derived([
    { name: "Files changed", items: files },
    { name: contained ? "Hosts reached" : "Contacted", items: hosts },
  ]);
</script>

{#if files.length || hosts.length}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <dl class="small" tabindex={Object.keys(opened).length ? 0 : undefined}>
    {#each lists.filter(({ items }) => items.length) as { name, items } (name)}
      {const shown = $derived(opened[name] ? items : items.slice(0, FEW))}
      <dt class="muted">{name}</dt>
      <dd class="row wrap">
        {#each shown as item, index (index)}<code><Text value={item} /></code>{/each}
        {#if shown.length < items.length}
          <button type="button" class="link" onclick={() => (opened[name] = true)}>
            {number(items.length - shown.length)} more
          </button>
        {/if}
      </dd>
    {/each}
  </dl>
{/if}

<style>
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: baseline;
    flex: none;
    gap: 5px 12px;
    max-height: 24vh;
    overflow: auto;
  }

  dd {
    align-items: baseline;
    gap: 4px;
  }

  code {
    padding: 1px 6px;
    border-radius: 4px;
    background: var(--sunken);
  }
</style>
