<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Code from "../../components/Code.svelte";
  import Message from "../../components/Message.svelte";
  import OtherMatches from "../../components/OtherMatches.svelte";
  import Text from "../../components/Text.svelte";
  import type { Verdict } from "../../lib/generated/api";
  import { ACTIONS, AUTHORITIES } from "../../lib/words";

  let { verdict, marked = false }: { verdict: Verdict; marked?: boolean } = $props();
</script>

<div class="row" data-verdict={verdict.action}>
  <Badge {...ACTIONS[verdict.action]} />
  <p class="small grow">
    <Message value={verdict.detail || verdict.reason || "No rule objects to it."} />
    {#if verdict.rule}<code class="muted"><Text value={verdict.rule} /></code>{/if}
  </p>
  {#if verdict.decidedBy}<Badge icon="lock" label={AUTHORITIES[verdict.decidedBy]} />{/if}
</div>
{#if marked && verdict.offence}<Code {...verdict.offence} />{/if}
<OtherMatches also={verdict.also} />

<style>
  div {
    align-items: flex-start;
  }

  p {
    padding-top: 1px;
  }
</style>
