<script lang="ts" module>
  import type { FileReport, HostReport, ServerReport, ServerState, ServerStatus } from "../../lib/generated/api";

  /** A server's place in a host's configuration. */
  export interface Entry {
    host: HostReport;
    file: FileReport;
    server: ServerReport;
  }
</script>

<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Icon from "../../components/Icon.svelte";
  import Text from "../../components/Text.svelte";
  import { nowInMinutes } from "../../lib/clock";
  import { ago, count } from "../../lib/format";
  import { shortPath } from "../../lib/hosts.svelte";
  import type { Look } from "../../lib/words";
  import ServerDetail from "./ServerDetail.svelte";

  let { live, entry }: { live: ServerState; entry?: Entry } = $props();
  let open = $state(false);

  const STATUSES: Record<ServerStatus, Look> = {
    protected: { label: "Protected", icon: "protected", tone: "good" },
    unprotected: { label: "Not protected", icon: "exposed", tone: "warn" },
    unreachable: { label: "Not protected", icon: "off", tone: "plain" },
    broken: { label: "Broken", icon: "warning", tone: "bad" },
  };

  const server = $derived(entry?.server);
  const status = $derived(server?.status ?? "protected");
  const source = $derived(shortPath(server?.url ?? [server?.command, ...(server?.args ?? [])].join(" ")));
  const sandboxed = $derived(live.running.some(({ sandbox }) => sandbox?.limits.some(({ holds }) => holds)));
</script>

<div data-server={live.server} data-status={status}>
  <button type="button" class="row" aria-expanded={open} onclick={() => (open = !open)}>
    <Icon name={server?.url ? "globe" : "servers"} tone="plain" />
    <span class="grow lines">
      <span class="row">
        <span class="name clip"><Text value={server?.name ?? live.server} /></span>
        {#if entry?.file.scope === "project" || server?.project}<Badge label="Project" />{/if}
        {#if server?.disabled}<Badge label="Disabled" />{/if}
      </span>
      <span class={["muted small", { clip: !open && !server?.reason }]}><Text value={server?.reason || source} /></span>
    </span>
    {#if live.refusedHosts.length}<Badge
        tone="warn"
        icon="globe"
        label="{count(live.refusedHosts.length, 'host')} refused"
      />{/if}
    {#if sandboxed}<Badge tone="accent" icon="box" label="Sandboxed" />{/if}
    {#if live.restart}
      <Badge tone="warn" icon="restart" label="Restart needed" />
    {:else if status === "protected"}
      <span class="muted small traffic">
        {live.lastSeen ? `Traffic ${ago(live.lastSeen, nowInMinutes())}` : "No traffic yet"}
      </span>
    {/if}
    <span class="status">
      <Badge {...STATUSES[status]} bare /><Icon name={open ? "down" : "right"} size={14} tone="plain" />
    </span>
  </button>
  {#if open}<ServerDetail {live} {entry} {source} />{/if}
</div>

<style>
  button {
    gap: 10px;
    width: 100%;
    min-height: 42px;
    padding: 7px 14px;
    border-radius: 9px;
    outline-offset: -2px;
  }

  button:hover .name {
    color: var(--accent);
  }

  .lines {
    display: grid;
  }

  .name {
    font-weight: 500;
  }

  .traffic {
    flex: none;
  }

  .status {
    display: flex;
    flex: none;
    align-items: center;
    justify-content: space-between;
    width: 128px;
    margin-left: 8px;
  }
</style>
