<!-- @component A unified diff. Signs carry the meaning; colour repeats it. -->
<script lang="ts">
  import Text from "./Text.svelte";

  let { diff, label = "Changes" }: { diff: string; label?: string } = $props();

  const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };
  const lines = $derived.by(() => {
    const all = diff.trimEnd().split(/\r?\n/);
    const body = all.slice(all.findIndex((line) => line.startsWith("@@")) + 1);
    return body
      .filter((line) => !line.startsWith("\\"))
      .map((line) => ({ kind: KINDS[line.charAt(0)], sign: line.charAt(0), text: line.slice(1) }));
  });
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="diff mono" role="group" aria-label={label} tabindex="0">
  {#each lines as line, index (index)}
    {#if line.kind === "gap"}
      <div class="gap" aria-hidden="true">⋯</div>
    {:else}
      <div class={line.kind}>
        <span class="sign">{line.sign}</span><span class="grow"><Text value={line.text} /></span>
      </div>
    {/if}
  {/each}
</div>

<style>
  .diff {
    flex: none;
    padding: 4px 0;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--surface);
    line-height: 1.6;
  }

  .diff > div {
    display: flex;
    min-height: 1.6em;
    padding-right: 8px;
    white-space: pre-wrap;
  }

  .sign {
    flex: none;
    width: 24px;
    text-align: center;
    -webkit-user-select: none;
    user-select: none;
  }

  .added {
    background: var(--good-tint);
    color: var(--good);
  }

  .removed {
    background: var(--bad-tint);
    color: var(--bad);
  }

  .gap {
    padding-left: 24px;
    background: var(--sunken);
    color: var(--muted);
  }
</style>
