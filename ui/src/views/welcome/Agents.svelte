<script lang="ts">
  import Avatar from "../../components/Avatar.svelte";
  import Badge from "../../components/Badge.svelte";
  import Card from "../../components/Card.svelte";
  import Empty from "../../components/Empty.svelte";
  import Item from "../../components/Item.svelte";
  import type { HostReport } from "../../lib/generated/api";
  import { serversOf } from "../../lib/hosts.svelte";
  import type { Look } from "../../lib/words";
  import { isCovered } from "../servers/states";

  let { hosts }: { hosts: HostReport[] } = $props();

  function contents(host: HostReport): string {
    const names = [...serversOf(host).map(({ name }) => name), ...(host.hook ? ["built-in shell"] : [])];
    return [names.join(", ") || "No MCP servers yet", host.hook?.todo].filter(Boolean).join(". ");
  }

  function lookOf(host: HostReport): Look | undefined {
    if (host.files.some(({ error }) => error)) return { label: "Unreadable file", icon: "warning", tone: "bad" };
    const parts = [
      ...serversOf(host).flatMap(({ state }) => (state === "disabled" ? [] : [isCovered(state)])),
      ...(host.hook ? [isCovered(host.hook.state)] : []),
    ];
    const covered = parts.filter(Boolean).length;
    if (!parts.length) return undefined;
    if (covered === parts.length) return { label: "Protected", icon: "protected", tone: "good" };
    return covered
      ? { label: `${covered} of ${parts.length} protected`, icon: "exposed", tone: "warn" }
      : { label: "Not protected", icon: "exposed", tone: "plain" };
  }
</script>

<Card>
  {#each hosts as host (host.id)}
    {const look = $derived(lookOf(host))}
    <Item title={host.name} hint={contents(host)}>
      {#snippet lead()}<Avatar name={host.name} size={30} />{/snippet}
      {#if look}<Badge {...look} bare />{/if}
    </Item>
  {:else}
    <Empty
      title="No agents found yet"
      hint="When you install one, such as Claude, Cursor or VS Code, it shows under Servers, ready to protect."
    />
  {/each}
</Card>
