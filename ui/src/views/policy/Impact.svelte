<!-- @component What a change would have done to recent calls. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Banner from "../../components/Banner.svelte";
  import Icon from "../../components/Icon.svelte";
  import Text from "../../components/Text.svelte";
  import { number, shortTime } from "../../lib/format";
  import type { Impact } from "../../lib/generated/api";
  import { ACTIONS, gistOf, subjectOf } from "../../lib/words";

  let { impact }: { impact: Impact } = $props();
  const changed = $derived(impact.blocked + impact.asked + impact.allowed + impact.handshakes);
</script>

<div class="stack tight" data-impact>
  <Banner icon="activity" tone={impact.partial ? "warn" : "accent"}>
    <strong>{impact.sentence}</strong>
  </Banner>
  {#if impact.rows.length}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <ul class="small" tabindex="0" aria-label="Calls that would change">
      {#each impact.rows as { event, before, after } (event.seq)}
        <li class="row">
          <span class="muted numeric time">{shortTime(event.ts)}</span>
          <span class="grow clip">
            <span class="muted"><Text value={event.server ?? ""} /></span>
            <Text value={subjectOf(event)} />
            <span class="muted"><Text value={gistOf(event).slice(0, 200)} /></span>
          </span>
          {#if event.inexact}<Badge label="Inexact" />{/if}
          <span class="muted">{ACTIONS[before].label}</span><Icon name="right" size={12} tone="plain" /><span
            class="unseen"
          >
            becomes
          </span>
          <span class="after row"><Badge {...ACTIONS[after.action]} bare /></span>
        </li>
      {/each}
    </ul>
    {#if changed > impact.rows.length}<p class="muted small">
        These are the newest {impact.rows.length} of {number(changed)}.
      </p>{/if}
  {/if}
</div>

<style>
  ul {
    position: relative;
    max-height: 146px;
    overflow: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }

  li {
    height: 26px;
    padding: 0 10px;
  }

  li + li {
    border-top: 1px solid var(--line);
  }

  .time {
    flex: none;
    width: 92px;
    white-space: nowrap;
  }

  .after {
    flex: none;
    width: 56px;
  }
</style>
