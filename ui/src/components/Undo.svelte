<!-- @component What was saved before a call, and the button that puts it back. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import { call } from "../lib/backend";
  import { number, sentence } from "../lib/format";
  import type { Undoable } from "../lib/generated/api";
  import { shortPath } from "../lib/hosts.svelte";
  import type { Loader } from "../lib/loader.svelte";
  import { toasts } from "../lib/toasts.svelte";
  import Badge from "./Badge.svelte";
  import Button from "./Button.svelte";
  import Text from "./Text.svelte";

  let { id, from }: { id: string; from: Loader<Undoable[]> } = $props();
  const saved = $derived(from.value?.find((entry) => entry.id === id));

  async function undo(wanted: string) {
    const { sentence: news, replaced } = await call("undo", { id: wanted }).finally(from.reload);
    toasts.done(shortPath(news), replaced ? { label: "Bring that back", run: () => undo(replaced) } : undefined);
  }
</script>

{#if saved}
  <div class="saved row small" data-saved={id}>
    <div class="grow">
      <p><strong>Saved first:</strong> <Text value={shortPath(saved.summary).replace(/(?<!\.)$/, ".")} /></p>
      {#if saved.files > 1}
        <details>
          <summary class="muted">Files</summary>
          <ul class="mono">
            {#each saved.paths as path, index (index)}<li><Text value={shortPath(path)} /></li>{/each}
          </ul>
          {#if saved.files > saved.paths.length}<p class="muted">and {number(saved.files - saved.paths.length)} more</p>{/if}
        </details>
      {/if}
      {#if !app.about.policyWritable}<p class="muted">
          Undo needs <code>--policy-write</code>, or run <code>agent-firewall undo {id}</code>.
        </p>{/if}
    </div>
    {#if saved.is_undone}
      <Badge tone="good" icon="check" label="Put back" />
    {:else}
      <Button icon="undo" disabled={!app.about.policyWritable} onclick={() => undo(id)}>Undo</Button>
    {/if}
  </div>
{:else if from.error}
  <p class="muted small"><Text value={sentence(from.error)} /></p>
{:else if from.value && !from.loading}
  <p class="muted small">What was saved before this call is no longer kept.</p>
{/if}

<style>
  .saved {
    flex: none;
    padding: 6px 6px 6px 10px;
    border-radius: var(--radius);
    background: var(--good-tint);
  }

  summary {
    width: fit-content;
    cursor: default;
  }
</style>
