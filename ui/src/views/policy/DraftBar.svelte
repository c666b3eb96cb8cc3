<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { draft } from "../../lib/draft.svelte";
  import { count } from "../../lib/format";
  import type { PolicyCheck } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { discardDraft, reviewDraft } from "./actions";
  import LineCounts from "./LineCounts.svelte";

  let { check }: { check?: PolicyCheck } = $props();
  const ready = $derived(draft.dirty && !check?.error);

  function shortcut(event: KeyboardEvent) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (ready && !document.querySelector("dialog[open]")) reviewDraft();
  }
</script>

<svelte:window onkeydown={shortcut} />

<footer class="row">
  {#if draft.dirty}
    <strong>Unsaved changes</strong>
    {#if check}<LineCounts diff={check.diff} />{/if}
  {:else}
    <span class="muted small clip"><Text value={shortPath(app.about.policyFile)} /></span>
  {/if}
  {#if check?.error}
    <Badge tone="bad" icon="warning" label="Error on line {check.error.line}" />
  {:else if check?.warnings.length}
    <Badge tone="warn" icon="warning" label={count(check.warnings.length, "warning")} />
  {/if}
  <span class="grow"></span>
  <Button disabled={!draft.dirty} onclick={discardDraft}>Discard</Button>
  <Button kind="primary" disabled={!ready} onclick={reviewDraft}>Review and save…</Button>
</footer>

<style>
  footer {
    flex: none;
    height: 44px;
    padding: 0 var(--gutter);
    border-top: 1px solid var(--line);
  }
</style>
