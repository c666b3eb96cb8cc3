<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Text from "../../components/Text.svelte";
  import type { Verdict } from "../../lib/generated/api";
  import { ACTIONS } from "../../lib/words";

  let { verdict }: { verdict: Verdict } = $props();
</script>

<div class="row" data-verdict={verdict.action}>
  <Badge {...ACTIONS[verdict.action]} />
  <p class="small grow">
    <Text value={verdict.detail || verdict.reason || "No rule objects to it."} />
    {#if verdict.rule}<code class="muted"><Text value={verdict.rule} /></code>{/if}
  </p>
</div>

<style>
  div {
    align-items: flex-start;
  }

  p {
    padding-top: 1px;
  }
</style>
