<!-- @component What mattered in a session: as badges, or as their icons alone (`compact`). -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Icon from "../../components/Icon.svelte";
  import { count, number } from "../../lib/format";
  import type { SessionSummary } from "../../lib/generated/api";
  import { HIGHLIGHTS, type Look } from "../../lib/words";

  let { session, compact = false }: { session: SessionSummary; compact?: boolean } = $props();

  const marks = $derived.by(() => {
    const { contained, hijacks, stopped, saved, masked } = session;
    const all: [number, Look][] = [
      [Number(contained), { label: "Contained", icon: "box", tone: "good" }],
      [hijacks, { ...HIGHLIGHTS.hijacks, label: `${count(hijacks, "hijack")} held` }],
      [stopped, { label: `${number(stopped)} stopped`, icon: "blocked", tone: "bad" }],
      [saved, { ...HIGHLIGHTS.saved, label: `Work saved before ${count(saved, "call")}` }],
      [masked, { ...HIGHLIGHTS.masked, label: `Secrets masked in ${count(masked, "result")}` }],
    ];
    return all.filter(([times]) => times > 0).map(([, look]) => look);
  });
</script>

{#if marks.length}
  <span class={["row", compact ? "compact" : "wrap"]}>
    {#each marks as mark (mark.icon)}
      {#if compact}
        <span title={mark.label}>
          <Icon name={mark.icon} tone={mark.tone} size={13} /><span class="unseen">{mark.label}</span>
        </span>
      {:else}
        <Badge {...mark} />
      {/if}
    {/each}
  </span>
{/if}

<style>
  .row {
    gap: 6px;
  }

  .compact {
    flex: none;
    gap: 3px;
  }
</style>
