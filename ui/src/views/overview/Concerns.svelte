<!-- @component What needs attention. Each row leads to the view that puts it right. -->
<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Icon from "../../components/Icon.svelte";
  import Message from "../../components/Message.svelte";
  import { app } from "../../lib/app.svelte";
  import { capitalised, sentence } from "../../lib/format";
  import type { ConcernKind } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import type { View } from "../../lib/route.svelte";

  const REMEDIES: Record<ConcernKind, { view: View; section?: string; grave?: boolean }> = {
    policy: { view: "policy", section: "yaml", grave: true },
    administrator: { view: "policy", section: "team", grave: true },
    project: { view: "policy", section: "team" },
    settings: { view: "settings", section: "health", grave: true },
    log: { view: "settings", section: "health", grave: true },
    approvals: { view: "settings", section: "health", grave: true },
    listener: { view: "settings", section: "listeners", grave: true },
    scorer: { view: "settings", section: "scorer", grave: true },
    failing: { view: "servers", grave: true },
    host_config: { view: "servers" },
    unprotected: { view: "servers" },
    restart: { view: "servers" },
    still_contained: { view: "servers" },
    withheld: { view: "approvals" },
  };
</script>

{#if app.status.concerns.length}
  <Card title="Needs attention">
    <ul>
      {#each app.status.concerns as { kind, message }, index (index)}
        {const { view, section = "", grave } = $derived(REMEDIES[kind])}
        <li>
          <a class="row" href="#/{view}/{section}" data-concern={kind} draggable="false">
            <Icon name="warning" tone={grave ? "bad" : "warn"} />
            <span class="grow"><Message value={sentence(shortPath(message))} /></span>
            <span class="row muted small place">{capitalised(view)}<Icon name="right" size={14} /></span>
          </a>
        </li>
      {/each}
    </ul>
  </Card>
{/if}

<style>
  ul {
    padding: 6px;
  }

  a {
    gap: 10px;
    padding: 6px 6px 6px 8px;
    border-radius: var(--radius);
    color: inherit;
    cursor: default;
    text-decoration: none;
  }

  a:hover {
    background: var(--hover);
  }

  .place {
    flex: none;
    gap: 2px;
  }
</style>
