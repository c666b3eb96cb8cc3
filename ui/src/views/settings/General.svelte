<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Item from "../../components/Item.svelte";
  import Switch from "../../components/Switch.svelte";
  import { app } from "../../lib/app.svelte";
  import { call, desktop, inApp } from "../../lib/backend";
  import type { Settings } from "../../lib/generated/api";
  import { preview, report, unprotect } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";
  import Collector from "./Collector.svelte";
  import Projects from "./Projects.svelte";
  import Retention from "./Retention.svelte";

  let { settings }: { settings: Settings } = $props();

  const startsAtLogin = derive(async () => inApp && desktop.startsAtLogin());

  function remove() {
    const also = settings.auto_protect ? "This also turns off “Protect new servers automatically”." : undefined;
    preview.open("Remove Agent Firewall from all hosts", unprotect({ projectFiles: true }), async () =>
      report(await call("remove_from_hosts"), also && "Automatic protection is off."), also
    );
  }
</script>

<Card>
  {#if inApp}
    <Item
      title="Start at login"
      hint="Approvals need the app to be running. Servers and hooks are protected without it."
      problem={startsAtLogin.error}
    >
      <Switch
        label="Start at login"
        checked={startsAtLogin.value ?? false}
        onchange={(on) => desktop.setStartAtLogin(on).then(startsAtLogin.reload)}
      />
    </Item>
    <Item title="Notifications" hint="When a call waits for you, or a server loses its protection.">
      <Switch
        label="Notifications"
        checked={settings.notifications}
        onchange={(notifications) => app.changeSettings({ notifications })}
      />
    </Item>
  {/if}
  <Item
    title="Protect new servers automatically"
    hint="Also puts protection back when a host rewrites its configuration."
  >
    <Switch
      label="Protect new servers automatically"
      checked={settings.auto_protect}
      onchange={(on) => app.changeSettings({ auto_protect: on })}
    />
  </Item>
</Card>

<Projects {settings} />

<Retention {settings} />

<Collector {settings} />

<Card>
  <Item
    title="Remove Agent Firewall from all hosts"
    hint="Takes its wrappers, routes and hooks out of every configuration. Your policy and log stay."
  >
    <Button aria-label="Remove Agent Firewall from all hosts" onclick={remove}>Remove…</Button>
  </Item>
</Card>
