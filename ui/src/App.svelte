<script lang="ts">
  import Button from "./components/Button.svelte";
  import Empty from "./components/Empty.svelte";
  import { app } from "./lib/app.svelte";
  import { preview } from "./lib/hosts.svelte";
  import { review } from "./lib/review.svelte";
  import Shell from "./shell/Shell.svelte";
  import SignIn from "./shell/SignIn.svelte";
  import PromptDialog from "./views/approvals/PromptDialog.svelte";
  import ReviewDialog from "./views/policy/ReviewDialog.svelte";
  import PreviewDialog from "./views/servers/PreviewDialog.svelte";
  import Welcome from "./views/welcome/Welcome.svelte";
</script>

{#if app.phase === "ready"}
  {#if app.welcoming}<Welcome />{:else}<Shell />{/if}
  {#if preview.current}<PreviewDialog {...preview.current} />{/if}
  {#if review.change}<ReviewDialog change={review.change} />{/if}
  <PromptDialog />
{:else if app.phase === "locked"}
  <SignIn />
{:else if app.phase === "failed"}
  <Empty icon="warning" tone="bad" title="The window cannot reach Agent Firewall" hint={app.failure}>
    <Button onclick={() => app.start()}>Try again</Button>
  </Empty>
{/if}
