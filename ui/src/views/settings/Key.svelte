<!-- @component The TypeSafe key. It goes to the keychain and never comes back. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Item from "../../components/Item.svelte";
  import { call } from "../../lib/backend";
  import { derive } from "../../lib/loader.svelte";
  import { attempt, toasts } from "../../lib/toasts.svelte";

  const status = derive(() => call("key_status"));
  let typed = $state("");

  async function save() {
    const key = typed.trim();
    typed = "";
    if (key) status.value = await call("set_key", { key });
  }

  async function test() {
    await call("test_key");
    toasts.done("TypeSafe accepted the key.");
  }
</script>

<Item
  title="API key"
  hint="Kept in your system’s keychain, never in a file."
  problem={status.error || (status.value?.error ?? "")}
>
  {#if status.value?.stored}
    <Badge tone="good" icon="lock" label="Stored" />
    <Button onclick={test}>Test key</Button>
    <Button onclick={async () => (status.value = await call("clear_key"))}>Clear key</Button>
  {:else}
    <input
      type="password"
      aria-label="API key"
      autocomplete="off"
      bind:value={typed}
      onkeydown={({ key }) => key === "Enter" && attempt(save)}
    />
    <Button disabled={!typed.trim()} onclick={save}>Save key</Button>
  {/if}
</Item>

<style>
  input {
    width: 212px;
  }
</style>
