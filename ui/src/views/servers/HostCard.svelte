<script lang="ts">
  import Avatar from "../../components/Avatar.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Item from "../../components/Item.svelte";
  import Menu from "../../components/Menu.svelte";
  import type { HostReport, Servers } from "../../lib/generated/api";
  import { describeProblem, preview, protect, serversOf, unprotect } from "../../lib/hosts.svelte";
  import { query } from "../../lib/query.svelte";
  import BackupsDialog from "./BackupsDialog.svelte";
  import HookRow from "./HookRow.svelte";
  import ServerRow from "./ServerRow.svelte";

  let { host, states }: { host: HostReport; states: Servers["states"] } = $props();
  let showBackups = $state(false);

  const hosts = $derived([host.id]);
  const only = $derived({ hosts, local: false, remote: false, hooks: false });
  const items = $derived([
    { label: `Protect ${host.name}…`, run: () => preview.open(`Protect ${host.name}`, protect({ hosts })) },
    { label: `Unprotect ${host.name}…`, run: () => preview.open(`Unprotect ${host.name}`, unprotect({ hosts })) },
    { label: "Backups…", divided: true, disabled: !host.files.length && !host.deletedFiles.length, run: () => (showBackups = true) },
    { label: "Show activity", run: () => query.show({ host: host.id }) },
  ]);
</script>

<Card title={host.name}>
  {#snippet lead()}<Avatar name={host.name} />{/snippet}
  {#snippet actions()}<Menu label="Actions for {host.name}" compact {items} />{/snippet}
  {#each host.files as file (file.path)}
    {#if file.error}
      <Item
        title="This file cannot be read, so its servers are not protected"
        problem={describeProblem(file.error)}
        icon="warning"
        tone="bad"
      >
        <Button onclick={() => (showBackups = true)}>Backups…</Button>
      </Item>
    {/if}
    {#each file.servers as server (server.id)}
      {const live = $derived(states[server.id])}
      {#if live}<ServerRow {live} entry={{ host, file, server }} />{/if}
    {/each}
  {/each}
  {#if host.hook}
    <HookRow {host} hook={host.hook} />
  {:else if host.shellRegistered === false}
    <Item
      title="Guarded shell (optional)"
      hint="{host.name} has no hooks. This gives it a shell whose commands are checked."
      icon="terminal"
    >
      <Button onclick={() => preview.open(`Add the shell server to ${host.name}`, protect({ ...only, shell: true }))}>
        Add shell server…
      </Button>
    </Item>
  {:else if !serversOf(host).length && !host.files.some((file) => file.error)}
    <Item title="No MCP servers" hint="One that you add shows here at once." icon="servers" />
  {/if}
</Card>

{#if showBackups}<BackupsDialog {host} onclose={() => (showBackups = false)} />{/if}
