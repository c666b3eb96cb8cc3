<script lang="ts" module>
  import type { FileReport, HostReport, ServerReport, ServerState } from "../../lib/generated/api";

  /** A server's place in a host's configuration. */
  export interface Entry {
    host: HostReport;
    file: FileReport;
    server: ServerReport;
  }
</script>

<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { nowInMinutes } from "../../lib/clock";
  import { ago, count } from "../../lib/format";
  import { run, shortPath, unprotect } from "../../lib/hosts.svelte";
  import { visible } from "../../lib/visible";
  import Row from "./Row.svelte";
  import ServerDetail from "./ServerDetail.svelte";
  import { PROTECTIONS } from "./states";

  let { live, entry }: { live: ServerState; entry?: Entry } = $props();

  const server = $derived(entry?.server);
  const status = $derived(server?.status ?? "protected");
  // What holds for every server is said once, above the list.
  const reason = $derived(
    live.state === "off" || (live.state === "observing" && app.status.mode === "observe") ? "" : server?.reason,
  );
  const source = $derived(shortPath(server?.url ?? [server?.command, ...(server?.args ?? [])].join(" ")));
  /** The name of its project's folder. A host's own folder may stand between that and the file. */
  const project = $derived(
    (server?.project ?? entry?.file.path.replace(/([/\\]\.[^/\\]+)?[/\\][^/\\]+$/, ""))?.split(/[/\\]/).at(-1),
  );
  const sandboxed = $derived(live.running.some(({ sandbox }) => sandbox?.limits.some(({ holds }) => holds)));
</script>

{#snippet handBack()}
  {#if entry}
    {const { id } = $derived(entry.server)}
    <Button kind="primary" onclick={() => run(unprotect({ servers: [id] }))}>Hand back to {entry.host.name}</Button>
  {/if}
{/snippet}

<div data-server={live.server} data-status={status} data-state={live.state}>
  <Row
    icon={server?.url ? "globe" : "servers"}
    hint={shortPath(reason ?? "")}
    command={reason ? undefined : source}
    look={PROTECTIONS[live.state]}
    remedy={live.state === "needs_sign_in" ? handBack : undefined}
  >
    <span class="clip"><Text value={server?.name ?? live.server} /></span>
    {#if entry?.file.scope === "project" || server?.project}<Badge label={project ? `Project ${visible(project)}` : "Project"} />{/if}
    {#if server?.plugin}<Badge label="Plugin {visible(server.plugin)}" />{/if}
    {#snippet badges()}
      {#if live.refusedHosts.length}
        <Badge tone="warn" icon="globe" label="{count(live.refusedHosts.length, 'host')} refused" />
      {/if}
      {#if sandboxed}<Badge tone="accent" icon="box" label="Sandboxed" />{/if}
      {#if live.restart && live.state !== "ready"}
        <Badge tone="warn" icon="restart" label="Restart needed" />
      {:else if live.state === "protected"}
        <span class="muted small traffic">
          {live.lastSeen ? `Traffic ${ago(live.lastSeen, nowInMinutes())}` : "No traffic yet"}
        </span>
      {/if}
    {/snippet}
    {#snippet detail()}<ServerDetail {live} {entry} {source} />{/snippet}
  </Row>
</div>

<style>
  .traffic {
    flex: none;
  }
</style>
