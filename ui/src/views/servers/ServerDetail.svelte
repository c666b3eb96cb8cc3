<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Facts from "../../components/Facts.svelte";
  import ReadOnly from "../../components/ReadOnly.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { dayAndTime } from "../../lib/format";
  import type { ServerState } from "../../lib/generated/api";
  import { preview, protect, shortPath, unprotect } from "../../lib/hosts.svelte";
  import { query } from "../../lib/query.svelte";
  import { review } from "../../lib/review.svelte";
  import GrantsDialog from "./GrantsDialog.svelte";
  import Sandbox from "./Sandbox.svelte";
  import type { Entry } from "./ServerRow.svelte";

  let { live, entry, source }: { live: ServerState; entry?: Entry; source: string } = $props();
  let editingGrants = $state(false);
  let listing = $state(false);

  const server = $derived(live.server);
  const writable = $derived(app.about.policyWritable);
  const facts = $derived({
    [entry?.server.url ? "Address" : "Command"]: entry?.server.reason && source,
    File: entry && shortPath(entry.file.path),
    Project: entry?.server.project && shortPath(entry.server.project),
    "In the policy": live.section,
    "Also read by": entry?.file.sharedWith.join(", "),
    "Last traffic": live.lastSeen && dayAndTime(live.lastSeen),
    Running:
      live.running.map(({ pid, started }) => `Since ${dayAndTime(started)} (process ${pid})`).join("; ") ||
      (entry?.server.status === "protected" && !entry.server.route ? "Not at the moment" : ""),
  });

  async function lock(id: string) {
    listing = true;
    await review
      .propose(`Lock ${server} to its current tools`, call("lock_to_tools", { id }))
      .finally(() => (listing = false));
  }
</script>

<div class="stack">
  {#if live.restart}<Banner tone={live.state === "ready" ? "accent" : "warn"} icon="restart"><Text value={live.restart} /></Banner>{/if}
  {#each live.refusedHosts as host (host)}
    <Banner tone="warn" icon="globe">
      Its sandbox refused <strong><Text value={host} /></strong>.
      {#snippet actions()}
        <Button
          disabled={!writable}
          onclick={() => review.edit(`Allow ${host} for ${server}`, { kind: "allow_host", server: live.section, host })}
        >
          Allow <Text value={host} /> for this server
        </Button>
      {/snippet}
    </Banner>
  {/each}
  <Facts {facts} />
  <Sandbox {live} />
  <ReadOnly what="Locking its tools or changing its sandbox" />
  <div class="row wrap small">
    {#if entry}
      {const { id, status } = $derived(entry.server)}
      {#if status === "unprotected" || status === "broken"}
        <Button kind="primary" onclick={() => preview.open(`Protect ${server}`, protect({ servers: [id] }))}>
          Protect…
        </Button>
      {/if}
      {#if status === "protected" && entry.server.route}
        <Button
          kind="primary"
          title="It then needs neither the app nor a port"
          onclick={() => preview.open(`Protect ${server} without the app`, protect({ servers: [id] }))}
        >
          Protect again…
        </Button>
      {/if}
      {#if status === "protected" || status === "broken"}
        <Button onclick={() => preview.open(`Unprotect ${server}`, unprotect({ servers: [id] }))}>Unprotect…</Button>
      {/if}
      {#if status !== "unreachable" && entry.server.transport !== "sse"}
        <Button
          icon={listing ? "spinner" : "lock"}
          disabled={!writable}
          title="Starts the server and allows only what it offers today"
          onclick={() => lock(id)}
        >
          Lock to current tools…
        </Button>
      {/if}
    {/if}
    {#if !live.uncontainable}<Button icon="box" disabled={!writable} onclick={() => (editingGrants = true)}>
        Sandbox access…
      </Button>{/if}
    <Button icon="activity" onclick={() => query.show({ host: live.host, server })}>Show activity</Button>
  </div>
</div>

{#if editingGrants}<GrantsDialog {live} onclose={() => (editingGrants = false)} />{/if}
