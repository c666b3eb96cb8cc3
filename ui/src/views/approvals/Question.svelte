<!-- @component What a held call would do, why it is held, and how long it will wait. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Code from "../../components/Code.svelte";
  import Facts from "../../components/Facts.svelte";
  import Message from "../../components/Message.svelte";
  import OtherMatches from "../../components/OtherMatches.svelte";
  import { app } from "../../lib/app.svelte";
  import { nowInSeconds } from "../../lib/clock";
  import { countdown } from "../../lib/format";
  import type { Prompt } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { indented } from "../../lib/json";
  import { AUTHORITIES } from "../../lib/words";
  import { isConnection } from "./headline";

  let { prompt }: { prompt: Prompt } = $props();
  const verdict = $derived(prompt.verdict);
  const always = $derived(isConnection(prompt) ? null : prompt.always);
  const keeping = $derived(always && prompt.project ? "The same, in this project alone" : prompt.project);
  const left = $derived(prompt.expiresAt - nowInSeconds());
</script>

{#if verdict.offence}<Code {...verdict.offence} />{:else if prompt.arguments}<Code
    before={indented(prompt.arguments)}
  />{/if}
<p><Message value={verdict.detail || verdict.reason} /></p>
<OtherMatches also={verdict.also} />
<Facts
  facts={{
    Rule: app.ruleName(verdict.rule),
    "Asked by": verdict.decidedBy && AUTHORITIES[verdict.decidedBy],
    "Always allow": always && shortPath(always),
    "Keep for the project": keeping && shortPath(keeping),
  }}
/>
{#if verdict.offence && prompt.arguments && !isConnection(prompt)}
  <!-- For a hijack, the marked part is only where the call would go. -->
  <details open={verdict.rule === "hijack"}>
    <summary class="muted small">All arguments</summary>
    <Code before={indented(prompt.arguments)} />
  </details>
{/if}
{#if prompt.inexact}<Badge
    tone="warn"
    icon="warning"
    label="Secrets are masked or long text is cut here, so more is sent than is shown."
    bare
  />{/if}
<div class="row small">
  <span class="muted numeric" role="timer">Denied in {countdown(left)}</span>
  <span class="track grow">
    <span style:width="{Math.max(0, (100 * left) / (prompt.expiresAt - prompt.askedAt))}%"></span>
  </span>
  {#if prompt.waiting > 1}<Badge label="{prompt.waiting} identical calls" />{/if}
</div>

<style>
  summary {
    width: fit-content;
    cursor: default;
  }

  [open] summary {
    margin-bottom: 6px;
  }

  .track,
  .track span {
    display: block;
    max-width: 100%;
    height: 3px;
    border-radius: 2px;
    background: var(--line);
  }

  .track span {
    background: var(--accent);
  }
</style>
