<!-- @component What else objects to a call, beside the match that decided. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import type { Verdict } from "../lib/generated/api";
  import { ACTIONS } from "../lib/words";
  import Badge from "./Badge.svelte";
  import Message from "./Message.svelte";
  import Text from "./Text.svelte";

  let { also = [] }: { also?: Verdict[] } = $props();
  const LONGEST_PART = 300;
</script>

{#if also.length}
  <ul class="stack tight small" aria-label="Other matches">
    {#each also as { action, rule, detail, reason, offence }, index (index)}
      <li class="row" data-also={rule}>
        <Badge {...ACTIONS[action]} label="Also" />
        <div class="grow">
          <p>
            <span class="unseen">{ACTIONS[action].label}:</span>
            <Message value={detail || reason} />
            <span class="muted">(<Text value={app.ruleName(rule)} />)</span>
          </p>
          {#if offence}
            <code><Text value={offence.marked.slice(0, LONGEST_PART)} />{offence.marked[LONGEST_PART] && "…"}</code>
          {/if}
        </div>
      </li>
    {/each}
  </ul>
{/if}

<style>
  li {
    position: relative;
    align-items: flex-start;
  }

  p {
    padding-top: 1px;
  }

  code {
    color: var(--bad);
  }
</style>
