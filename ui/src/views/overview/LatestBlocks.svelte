<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Empty from "../../components/Empty.svelte";
  import Icon from "../../components/Icon.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { nowInMinutes } from "../../lib/clock";
  import { ago } from "../../lib/format";
  import type { Event } from "../../lib/generated/api";
  import { query, type Range } from "../../lib/query.svelte";
  import { gistOf, lookOf, subjectOf } from "../../lib/words";

  let { events, range }: { events: Event[]; range: Range } = $props();
</script>

<Card title="Latest blocks">
  {#if events.length}
    <ol>
      {#each events as event (event.seq)}
        {const { icon, tone, label } = $derived(lookOf(event))}
        <li>
          <button
            type="button"
            class="row"
            onclick={() => query.show({ decisions: ["blocked", "would_block"] }, range, event.seq)}
          >
            <Icon name={icon} {tone} /><span class="unseen">{label}</span>
            <span class="grow lines">
              <span class="mono clip"><Text value={gistOf(event) || subjectOf(event)} /></span>
              <span class="muted small clip">
                <Text
                  value={[app.hostName(event.host), event.server, app.ruleName(event.policyRule)]
                    .filter(Boolean)
                    .join(" · ")}
                />
              </span>
            </span>
            <span class="muted small">{ago(event.ts, nowInMinutes())}</span>
          </button>
        </li>
      {/each}
    </ol>
  {:else}
    <Empty
      title="Nothing was blocked"
      hint="This covers only what was judged. Nothing is, in an unprotected agent or while protection is off or paused."
    />
  {/if}
</Card>

<style>
  ol {
    padding: 6px;
  }

  button {
    gap: 10px;
    width: 100%;
    height: 45px;
    padding: 0 8px;
    border-radius: var(--radius);
  }

  button:hover {
    background: var(--hover);
  }

  .lines {
    display: grid;
  }
</style>
