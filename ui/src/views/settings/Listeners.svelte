<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Banner from "../../components/Banner.svelte";
  import Card from "../../components/Card.svelte";
  import Field from "../../components/Field.svelte";
  import Item from "../../components/Item.svelte";
  import Switch from "../../components/Switch.svelte";
  import { app } from "../../lib/app.svelte";
  import type { ListenerKind, Settings } from "../../lib/generated/api";

  let { settings }: { settings: Settings } = $props();
  const listeners = $derived(settings.listeners);

  const change = (part: Partial<Settings["listeners"]>) => app.changeSettings({ listeners: { ...listeners, ...part } });
  const statusOf = (wanted: ListenerKind) => app.status.listeners.find(({ kind }) => kind === wanted);
</script>

{#snippet badge(kind: ListenerKind)}
  {const status = $derived(statusOf(kind))}
  {const asked = $derived(listeners[kind])}
  {#if status?.error}
    <Badge tone="bad" icon="warning" label="Not listening" />
  {:else if status}
    <span data-listener={kind}>
      <Badge
        tone="good"
        icon="check"
        label={asked === status.address ? "Listening" : `Listening on ${status.address}`}
      />
    </span>
  {/if}
{/snippet}

{#if !app.about.desktop}<Banner>
    These settings are for the desktop app. On the command line, flags choose the listeners.
  </Banner>{/if}

<Card title="MCP proxy" hint="For remote servers that are routed through the app. Those behind a bridge do not need it.">
  <Item
    title="Address"
    hint="Changing it gives each routed server a bridge. Restart its agent afterwards."
    problem={statusOf("proxy")?.error ?? ""}
  >
    {@render badge("proxy")}
    <Field label="Proxy address" required value={listeners.proxy} onsave={(proxy) => change({ proxy })} />
  </Item>
  <Item title="Web pages that may use it" hint="Origins such as http://localhost:6274, separated by commas.">
    <Field
      label="Allowed origins"
      placeholder="None"
      value={listeners.allow_origins.join(", ")}
      onsave={(text) => change({ allow_origins: text.split(/[\s,]+/).filter(Boolean) })}
    />
  </Item>
</Card>

<Card title="REST gateway" hint="Judges what an agent sends to a REST API of yours.">
  <Item title="Run the gateway">
    <Switch
      label="Run the gateway"
      checked={listeners.gateway_enabled}
      onchange={(on) => change({ gateway_enabled: on })}
    />
  </Item>
  <Item title="Address" hint="Point the agent here instead of at the API." problem={statusOf("gateway")?.error ?? ""}>
    {@render badge("gateway")}
    <Field label="Gateway address" required value={listeners.gateway} onsave={(gateway) => change({ gateway })} />
  </Item>
  <Item title="Target" hint="The API behind it, such as http://127.0.0.1:8090.">
    <Field
      label="Gateway target"
      type="url"
      placeholder="The built-in demo"
      value={listeners.gateway_target}
      onsave={(target) => change({ gateway_target: target })}
    />
  </Item>
</Card>
