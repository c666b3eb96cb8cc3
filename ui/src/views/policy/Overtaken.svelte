<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import { discardDraft, reviewDraft } from "./actions";
</script>

<Banner tone="warn">
  The policy file changed while you were editing. Your draft does not have that change.
  {#snippet actions()}
    <Button onclick={reviewDraft}>Compare…</Button>
    <Button onclick={discardDraft}>Use the file</Button>
  {/snippet}
</Banner>
