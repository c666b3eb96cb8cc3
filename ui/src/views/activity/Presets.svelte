<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Item from "../../components/Item.svelte";
  import Menu, { type MenuItem } from "../../components/Menu.svelte";
  import { app } from "../../lib/app.svelte";
  import { query } from "../../lib/query.svelte";
  import { attempt } from "../../lib/toasts.svelte";
  import { visible } from "../../lib/visible";

  let dialog = $state<"save" | "remove">();
  let name = $state("");
  const presets = $derived(app.settings.value?.presets ?? []);
  const without = (unwanted: string) => presets.filter((preset) => preset.name !== unwanted);

  const items: MenuItem[] = $derived([
    { label: "Blocked in the last 24 hours", run: () => query.replace({ decisions: ["blocked"] }, 24 * 60) },
    { label: "Flagged in the last 7 days", run: () => query.replace({ decisions: ["flagged"] }, 7 * 24 * 60) },
    ...presets.map(({ name, filter, last_minutes }, index) => ({
      label: name,
      divided: index === 0,
      run: () => query.replace(filter, last_minutes),
    })),
    { label: "Save these filters…", divided: true, disabled: !query.narrowed, run: () => (dialog = "save") },
    { label: "Remove presets…", disabled: !presets.length, run: () => (dialog = "remove") },
  ]);

  function close() {
    dialog = undefined;
    name = "";
  }

  async function save() {
    if (!name.trim()) return;
    await app.changeSettings({ presets: [...without(name.trim()), query.asPreset(name.trim())] });
    close();
  }

  async function remove(unwanted: string) {
    await app.changeSettings({ presets: without(unwanted) });
    if (!presets.length) close();
  }
</script>

<Menu label="Presets" icon="bookmark" {items} />

{#if dialog === "save"}
  <Dialog title="Save these filters" hint="A preset of the same name is replaced." onclose={close}>
    <input
      aria-label="Name"
      placeholder="Name"
      maxlength="60"
      data-focus
      bind:value={name}
      onkeyup={({ key }) => key === "Enter" && attempt(save)}
    />
    {#snippet actions()}
      <Button onclick={close}>Cancel</Button>
      <Button kind="primary" disabled={!name.trim()} onclick={save}>Save preset</Button>
    {/snippet}
  </Dialog>
{:else if dialog === "remove"}
  <Dialog title="Presets" onclose={close}>
    <Card>
      {#each presets as preset, index (index)}
        <Item title={preset.name}>
          <Button single aria-label="Remove {visible(preset.name)}" onclick={() => remove(preset.name)}>Remove</Button>
        </Item>
      {/each}
    </Card>
    {#snippet actions()}<Button onclick={close}>Done</Button>{/snippet}
  </Dialog>
{/if}
