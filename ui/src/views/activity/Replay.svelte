<script lang="ts">
  import Button from "../../components/Button.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import type { Replay } from "../../lib/generated/api";
  import VerdictLine from "../policy/VerdictLine.svelte";

  let { seq }: { seq: number } = $props();
  let result = $state.raw<Replay & { under: string }>();

  async function replay(under: string, yaml?: string) {
    result = { under, ...(await call("replay", { seq, yaml })) };
  }
</script>

<div class="stack tight">
  <div class="row wrap small">
    <Button icon="restart" onclick={() => replay("the current policy")}>Replay</Button>
    {#if draft.dirty}<Button icon="restart" onclick={() => replay("your draft", draft.yaml)}>
        Replay with draft
      </Button>{/if}
  </div>
  {#if result}
    <div class="stack tight" role="status">
      <p class="muted small">Under {result.under}:</p>
      <VerdictLine verdict={result.verdict} />
      {#if result.inexact}<p class="muted small">{result.inexact}</p>{/if}
    </div>
  {/if}
</div>
