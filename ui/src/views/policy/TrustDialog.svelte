<!-- @component Shows what a project's policy loosens, and its diff, before the user trusts it. -->
<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Diff from "../../components/Diff.svelte";
  import Icon from "../../components/Icon.svelte";
  import ReadOnly from "../../components/ReadOnly.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import type { ProjectPolicy } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { toasts } from "../../lib/toasts.svelte";

  let { project, onclose }: { project: ProjectPolicy; onclose: () => void } = $props();
  const waits = $derived(project.state === "untrusted" || project.state === "changed");
  const disabled = $derived(!app.about.policyWritable);

  async function trust() {
    await call("trust_project", { folder: project.folder, revision: project.revision });
    onclose();
    toasts.done("The project's policy is trusted until it changes.");
  }

  async function distrust() {
    await call("distrust_project", { folder: project.folder });
    onclose();
    toasts.done("Only what the project's policy tightens applies now.");
  }
</script>

<Dialog title={waits ? "Trust this project's policy?" : "The project's policy"} hint={shortPath(project.folder)} {onclose}>
  {#if project.state !== "tightens"}<ReadOnly what="Changing what is trusted" />{/if}
  {#if project.loosens.length}
    <div class="stack tight">
      <h3>What it loosens</h3>
      <ul class="stack tight">
        {#each project.loosens as sentence, index (index)}
          <li class="row"><Icon name="warning" tone="warn" /><span class="grow"><Text value={sentence} /></span></li>
        {/each}
      </ul>
    </div>
  {/if}
  <div class="stack tight">
    <h3>{project.state === "changed" ? "What changed since you trusted it" : "The file"}</h3>
    <Diff diff={project.diff.unified} />
  </div>
  {#snippet actions()}
    {#if project.state === "trusted"}<Button {disabled} onclick={distrust}>Stop trusting</Button>{/if}
    <Button onclick={onclose}>{waits ? "Cancel" : "Done"}</Button>
    {#if waits}<Button kind="primary" {disabled} onclick={trust}>Trust</Button>{/if}
  {/snippet}
</Dialog>
