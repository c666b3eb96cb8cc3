<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Item from "../../components/Item.svelte";
  import { app } from "../../lib/app.svelte";
  import { capitalised } from "../../lib/format";
  import type { ConcernKind } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { route, type View } from "../../lib/route.svelte";

  const REMEDIES: Record<ConcernKind, { view: View; section?: string; grave?: boolean }> = {
    policy: { view: "policy", section: "yaml", grave: true },
    settings: { view: "settings", section: "health", grave: true },
    log: { view: "settings", section: "health", grave: true },
    approvals: { view: "settings", section: "health", grave: true },
    listener: { view: "settings", section: "listeners", grave: true },
    host_config: { view: "servers" },
    unprotected: { view: "servers" },
    restart: { view: "servers" },
    still_contained: { view: "servers" },
    withheld: { view: "approvals" },
  };
</script>

{#if app.status.concerns.length}
  <Card>
    {#each app.status.concerns as { kind, message }, index (index)}
      {const { view, section, grave } = $derived(REMEDIES[kind])}
      <Item title={shortPath(message)} icon="warning" tone={grave ? "bad" : "warn"}>
        <Button onclick={() => route.go(view, section)}>Open {capitalised(view)}</Button>
      </Item>
    {/each}
  </Card>
{/if}
