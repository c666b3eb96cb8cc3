<script lang="ts">
  import { untrack } from "svelte";
  import Button from "../../components/Button.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Switch from "../../components/Switch.svelte";
  import Tags from "../../components/Tags.svelte";
  import Text from "../../components/Text.svelte";
  import type { ServerState } from "../../lib/generated/api";
  import { review } from "../../lib/review.svelte";

  let { live, onclose }: { live: ServerState; onclose: () => void } = $props();
  const server = $derived(live.server);
  let edited = $state.raw(untrack(() => live.grants));

  const LISTS = [
    { key: "hosts", label: "Hosts it may reach", placeholder: "api.example.com:443" },
    { key: "write", label: "Folders it may change", placeholder: "~/projects/notes" },
    { key: "read", label: "Hidden folders it may read", placeholder: "~/.aws" },
    { key: "programs", label: "Programs it may start (any, if none is listed)", placeholder: "git" },
  ] as const;

  async function propose() {
    await review.edit(`Change the sandbox of ${server}`, { kind: "grants", server: live.section, grants: edited });
    onclose();
  }
</script>

<Dialog
  title="Sandbox access for {server}"
  hint="This applies in Contain mode: hosts at once, and the rest from the next time the server starts."
  {onclose}
>
  <div class="row">
    <Switch label="Run it in the sandbox" checked={!edited.exempt} onchange={(on) => (edited = { ...edited, exempt: !on })} />
    <span>Run it in the sandbox</span>
  </div>
  {#if edited.exempt}<p class="muted small">Its calls are still judged, but its own code can do whatever you can.</p>{/if}
  {#each edited.exempt ? [] : LISTS as { key, label, placeholder } (key)}
    <div class="stack tight">
      <h3 class="small">{label}</h3>
      <Tags
        {label}
        placeholder="Add one, such as {placeholder}"
        values={edited[key]}
        onchange={(values) => (edited = { ...edited, [key]: values })}
      />
      {#each Object.entries(live.sharedGrants) as [section, shared] (section)}
        {#if shared[key].length}
          <p class="muted small">
            <Text value="Also {shared[key].join(', ')}, which the policy grants to every “{section}”." />
          </p>
        {/if}
      {/each}
    </div>
  {/each}
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="primary" onclick={propose}>Review…</Button>
  {/snippet}
</Dialog>
