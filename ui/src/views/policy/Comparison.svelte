<!-- @component How a text differs from the saved policy, or the text itself. -->
<script lang="ts">
  import Diff from "../../components/Diff.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Text from "../../components/Text.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { derive } from "../../lib/loader.svelte";
  import LineCounts from "./LineCounts.svelte";

  let { yaml }: { yaml: string } = $props();
  let shown = $state<"diff" | "text">("diff");
  const diff = derive(() => call("diff", { before: draft.saved.value?.yaml ?? "", after: yaml }));
</script>

<Loaded from={diff}>
  {#snippet children(changes)}
    <div class="row">
      {#if changes.unified}
        <Segmented
          label="Show"
          value={shown}
          options={[
            { value: "diff", label: "Changes from yours" },
            { value: "text", label: "Full text" },
          ]}
          onchange={(chosen) => (shown = chosen)}
        />
        <LineCounts diff={changes} />
      {:else}
        <p class="muted small">This is your current policy.</p>
      {/if}
    </div>
    {#if shown === "diff" && changes.unified}
      <Diff diff={changes.unified} />
    {:else}
      <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
      <pre tabindex="0"><Text value={yaml.replaceAll("\r\n", "\n")} /></pre>
    {/if}
  {/snippet}
</Loaded>

<style>
  pre {
    padding: 8px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    line-height: 1.6;
    white-space: pre-wrap;
  }
</style>
