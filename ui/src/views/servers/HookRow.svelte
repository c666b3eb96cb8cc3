<!-- @component A host's own tools, with what its hooks do and do not cover. -->
<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Icon from "../../components/Icon.svelte";
  import Text from "../../components/Text.svelte";
  import { count } from "../../lib/format";
  import type { HookReport, HostReport } from "../../lib/generated/api";
  import { preview, protect, shortPath } from "../../lib/hosts.svelte";
  import type { Look } from "../../lib/words";
  import Row from "./Row.svelte";
  import { PROTECTIONS } from "./states";

  let { host, hook }: { host: HostReport; hook: HookReport } = $props();

  const NEEDS_YOU: Look = { label: "Needs you", icon: "warning", tone: "warn" };
  const look = $derived(hook.status === "needs_user" && hook.state !== "partial" ? NEEDS_YOU : PROTECTIONS[hook.state]);
  const usual = $derived(
    hook.status === "missing"
      ? "Without the hook, its own commands and file access are not checked."
      : "A hook checks the commands that it runs and the files that it opens.",
  );
  const lists = $derived([
    { title: "What its hooks can do", lines: hook.covers, covered: true },
    { title: "What they cannot do", lines: hook.gaps, covered: false },
  ]);
  const canInstall = $derived(hook.status !== "active" && hook.status !== "needs_user");

  function install() {
    const selection = { hosts: [host.id], local: false, remote: false };
    preview.open(`Install the hook in ${host.name}`, protect(selection));
  }
</script>

{#snippet installButton()}
  <Button onclick={install}>{hook.status === "missing" ? "Install hook…" : "Repair…"}</Button>
{/snippet}

<div data-hook={host.id} data-state={hook.state}>
  <Row icon="terminal" hint={shortPath(hook.todo ?? hook.note ?? usual)} {look} remedy={canInstall ? installButton : undefined}>
    Built-in shell and file tools
    {#snippet badges()}
      {#if hook.gaps.length && hook.state === "protected"}<span class="muted small limits">{count(hook.gaps.length, "limit")}</span>{/if}
    {/snippet}
    {#snippet detail()}
      <div class="stack small">
        {#each lists as { title, lines, covered } (title)}
          {#if lines.length}
            <div class="stack tight">
              <h3>{title}</h3>
              <ul class="stack tight">
                {#each lines as line, index (index)}
                  <li>
                    <Icon name={covered ? "check" : "close"} size={14} tone={covered ? "good" : "warn"} />
                    <span><Text value={line} /></span>
                  </li>
                {/each}
              </ul>
            </div>
          {/if}
        {/each}
        <p class="muted">Registered in <Text value={shortPath(hook.path)} /></p>
      </div>
    {/snippet}
  </Row>
</div>

<style>
  .limits {
    flex: none;
  }

  li {
    display: grid;
    grid-template-columns: 14px 1fr;
    gap: 8px;
  }

  li :global(svg) {
    margin-top: 2px;
  }
</style>
