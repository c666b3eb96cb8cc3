<!-- @component What an operation would do to the hosts' files, before it does. -->
<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Diff from "../../components/Diff.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Message from "../../components/Message.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call, type Operation } from "../../lib/backend";
  import { count, list } from "../../lib/format";
  import { type Confirmation, describeProblem, preview, shortPath, VERBS, waitingProjects } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";

  let { title, operation, confirm, also }: { title: string; operation: Operation } & Confirmation = $props();
  const plan = derive(() => call("plan_hosts", { operation }));
  const files = $derived(plan.value?.changes.length ?? 0);
  const remark = $derived(also ?? waitingProjects(operation));
  const hint = $derived(
    `Nothing has been changed yet.${files ? ` This will change ${count(files, "file")}, with a backup first.` : ""}`,
  );
</script>

<Dialog {title} {hint} wide onclose={preview.close}>
  <Loaded from={plan}>
    {#snippet children({ changes, errors })}
      {#if remark}<Banner>{remark}</Banner>{/if}
      {#each errors as problem, index (index)}<Banner tone="warn">
          Left alone: <Message value={describeProblem(problem)} />
        </Banner>{/each}
      {#each changes as { host, path, warning, revived, dropped, diff }, index (index)}
        <div class="stack tight">
          <h3>{app.hostName(host)} <span class="muted small path"><Text value={shortPath(path)} /></span></h3>
          {#if warning}<Banner tone="warn"><Text value={warning} /></Banner>{/if}
          {#if revived.length}<Banner tone="warn"><Text value="This brings back {list(revived)}." /></Banner>{/if}
          {#if dropped.length}
            <Banner tone="warn"><Text value="This removes {list(dropped)}, added since the backup." /></Banner>
          {/if}
          <Diff {diff} />
        </div>
      {:else}
        {#if !remark}<Empty title="Nothing to change" hint="The files are already as this would leave them." />{/if}
      {/each}
    {/snippet}
  </Loaded>
  {#snippet actions()}
    <Button onclick={preview.close}>Cancel</Button>
    <Button
      kind={operation.action === "unprotect" ? "danger" : "primary"}
      disabled={!plan.value || (!files && !also)}
      onclick={() => confirm().then(preview.close)}
    >
      {VERBS[operation.action]}
    </Button>
  {/snippet}
</Dialog>

<style>
  .path {
    margin-left: 6px;
    font-weight: 400;
  }
</style>
