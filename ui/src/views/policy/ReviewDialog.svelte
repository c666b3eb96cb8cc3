<!-- @component The last look before a policy is saved: its impact, its warnings and its diff. -->
<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Diff from "../../components/Diff.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Message from "../../components/Message.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { shortPath } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";
  import { review, type Change } from "../../lib/review.svelte";
  import { route } from "../../lib/route.svelte";
  import { toasts } from "../../lib/toasts.svelte";
  import { keepBoth, openAsDraft } from "./actions";
  import Impact from "./Impact.svelte";
  import LineCounts from "./LineCounts.svelte";

  let { change }: { change: Change } = $props();

  /** The revision that the user has agreed to replace although the change did not start from it. */
  let agreed = $state<string>();
  const revision = $derived(draft.saved.value?.revision ?? change.base);
  const overtaken = $derived(revision !== change.base);

  const check = derive(() => (void revision, call("check_policy", { yaml: change.yaml })));
  const impact = derive(() => (void revision, call("impact", { yaml: change.yaml })));
  const ready = $derived(
    app.about.policyWritable &&
      check.value?.error === null &&
      check.value.diff.unified !== "" &&
      (!overtaken || agreed === revision),
  );

  async function save() {
    const { yaml, base, summary, fromDraft } = change;
    try {
      draft.saved.value = await call("save_policy", {
        yaml,
        base: agreed ?? base,
        reason: summary,
      });
    } catch (error) {
      await draft.saved.reload();
      throw error;
    }
    if (fromDraft) draft.discard();
    review.close();
    toasts.done("The policy is saved, and applies to running servers too.");
  }

  async function merge() {
    await keepBoth(change.yaml, change.base);
    route.go("policy", "yaml");
    review.close();
  }

  function edit() {
    openAsDraft(change.yaml, change.base);
    review.close();
  }
</script>

<Dialog title={change.title} hint={shortPath(change.summary)} wide onclose={review.close}>
  {#if overtaken}
    <Banner tone="warn">
      The policy file was changed elsewhere. Saving undoes that change, as the diff below shows.
      <label class="row">
        <input
          type="checkbox"
          checked={agreed === revision}
          onchange={({ currentTarget }) => (agreed = currentTarget.checked ? revision : undefined)}
        />Overwrite it
      </label>
      {#snippet actions()}<Button onclick={merge}>Keep both</Button>{/snippet}
    </Banner>
  {/if}
  {#each change.notes as note, index (index)}<p class="muted"><Message value={note} /></p>{/each}
  <Loaded from={check}>
    {#snippet children({ error, warnings, diff })}
      {#if error}
        <Banner tone="bad">Line {error.line}, column {error.column}: <Message value={error.message} /></Banner>
      {:else if diff.unified}
        <Loaded from={impact} waiting="Replaying recent calls…">
          {#snippet children(found)}<Impact impact={found} />{/snippet}
        </Loaded>
        <div class="stack tight">
          <div class="row">
            <h3 class="grow">Changes to the policy</h3>
            <LineCounts {diff} />
          </div>
          <Diff diff={diff.unified} />
        </div>
        {#each warnings as { line, message }, index (index)}<Banner tone="warn">
            Line {line}: <Message value={message} />
          </Banner>{/each}
      {:else}
        <Empty title="Nothing to change" hint="The policy already says this." />
      {/if}
    {/snippet}
  </Loaded>
  {#snippet actions()}
    {#if change.yaml !== draft.yaml}<Button onclick={edit}>Edit first</Button>{/if}
    <span class="grow muted small">{app.about.policyWritable ? "" : "Saving needs --policy-write."}</span>
    <Button onclick={review.close}>Cancel</Button>
    <Button kind="primary" disabled={!ready} onclick={save}>Save policy</Button>
  {/snippet}
</Dialog>
