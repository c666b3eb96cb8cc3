<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Item from "../../components/Item.svelte";
  import Switch from "../../components/Switch.svelte";
  import { app } from "../../lib/app.svelte";
  import { desktop, inApp } from "../../lib/backend";
  import type { Settings } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { attempt } from "../../lib/toasts.svelte";
  import { visible } from "../../lib/visible";

  let { settings }: { settings: Settings } = $props();
  let typed = $state("");

  const without = (folder: string) => settings.project_folders.filter((other) => other !== folder);

  async function add() {
    const folder = inApp ? await desktop.pickFolder() : typed.trim();
    if (folder) await app.changeSettings({ project_folders: [...without(folder), folder] });
    typed = "";
  }
</script>

<Card title="Project folders" hint="Where to look for servers that are set up for one project. Removing a folder leaves its files as they are.">
  {#snippet actions()}
    {#if !inApp}<input
        aria-label="Path of a project folder"
        placeholder="A path, such as ~/code"
        spellcheck="false"
        bind:value={typed}
        onkeydown={({ key }) => key === "Enter" && attempt(add)}
      />{/if}
    <Button icon="plus" disabled={!inApp && !typed.trim()} onclick={add}>{inApp ? "Add folder…" : "Add folder"}</Button>
  {/snippet}
  {#each settings.project_folders as folder, index (index)}
    <Item title={shortPath(folder)} icon="folder">
      <Button
        kind="quiet"
        icon="close"
        label="Remove {visible(folder)}"
        onclick={() => app.changeSettings({ project_folders: without(folder) })}
      />
    </Item>
  {/each}
  <Item
    title="Protect project files too"
    hint="Take care: these files may be committed or synced, and a protected entry works only on this machine."
  >
    <Switch
      label="Protect project files too"
      checked={settings.protect_projects}
      onchange={(on) => app.changeSettings({ protect_projects: on })}
    />
  </Item>
</Card>
