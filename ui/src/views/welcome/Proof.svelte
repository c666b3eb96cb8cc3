<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Card from "../../components/Card.svelte";
  import Code from "../../components/Code.svelte";
  import Text from "../../components/Text.svelte";
  import type { SelfTestResult } from "../../lib/generated/api";

  let { result }: { result: SelfTestResult } = $props();
</script>

<Card padded>
  <div class="stack tight" data-self-test={result.blocked ? "blocked" : "failed"}>
    <div class="row">
      <h2 class="grow">A harmless sample, sent as an agent would</h2>
      {#if result.blocked}<Badge tone="good" icon="blocked" label="Blocked" />{:else}<Badge
          tone="bad"
          icon="warning"
          label="Not blocked"
        />{/if}
    </div>
    <Code before={[result.sample, result.reply.split("\n")[0]].filter(Boolean).join("\n→ ")} />
    <p class="muted small"><Text value={result.explanation} /></p>
  </div>
</Card>
