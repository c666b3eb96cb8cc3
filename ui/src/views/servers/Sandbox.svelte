<!-- @component What is really enforced on each running copy of a server, as its wrapper reported it. -->
<script lang="ts">
  import Facts from "../../components/Facts.svelte";
  import Icon from "../../components/Icon.svelte";
  import Text from "../../components/Text.svelte";
  import { sentence } from "../../lib/format";
  import type { Limit, ServerState } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";

  let { live }: { live: ServerState } = $props();

  const PROMISES: Record<Limit, string> = {
    network: "No direct network access",
    hosts: "Reaches only the hosts that you grant",
    files: "Cannot read your secrets, or write outside its folders",
    programs: "Starts only listed programs",
    processes: "Cannot signal or trace other processes",
  };
  const sandboxes = $derived(
    live.running.flatMap(({ pid, sandbox }) => (sandbox?.limits.length ? [{ pid, ...sandbox }] : [])),
  );
</script>

{#each sandboxes as { pid, mechanism, limits, hosts, writable, programs, notes } (pid)}
  <div class="sandbox stack tight small">
    <h3>Enforced on process {pid} <span class="muted">by {mechanism}</span></h3>
    <ul>
      {#each limits as { limit, holds, reason } (limit)}
        <li class="row">
          <Icon name={holds ? "check" : "close"} size={14} tone={holds ? "good" : "bad"} />
          <span>
            {#if !holds}<strong>Not enforced:</strong>{/if}
            {PROMISES[limit]}
            {#if reason}<span class="muted">({reason})</span>{/if}
          </span>
        </li>
      {/each}
    </ul>
    <Facts
      facts={{
        "Can reach": hosts.join(", "),
        "Can write to": shortPath(writable.join(", ")),
        "Can start": shortPath(programs.join(", ")),
      }}
    />
    {#each notes as note, index (index)}<p class="muted"><Text value={note} /></p>{/each}
  </div>
{:else}
  {#if live.uncontainable || live.running.length}
    <p class="muted small"><Text value={sentence(live.uncontainable ?? "It runs without a sandbox")} /></p>
  {/if}
{/each}

<style>
  .sandbox {
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--sunken);
  }

  h3 span {
    font-weight: 400;
  }
</style>
