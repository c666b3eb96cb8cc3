<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import { draft } from "../../lib/draft.svelte";
  import { discardDraft, keepBoth, reviewDraft } from "./actions";
</script>

<Banner tone="warn">
  The policy file changed while you were editing. Your draft does not have that change.
  {#snippet actions()}
    <Button onclick={reviewDraft}>Compare…</Button>
    <Button onclick={discardDraft}>Use the file</Button>
    <Button kind="primary" onclick={() => keepBoth(draft.yaml, draft.base)}>Keep both</Button>
  {/snippet}
</Banner>
