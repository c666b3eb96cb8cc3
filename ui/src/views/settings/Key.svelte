<!-- @component The TypeSafe key. It goes to the keychain and never comes back. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Item from "../../components/Item.svelte";
  import { call } from "../../lib/backend";
  import type { KeyStatus } from "../../lib/generated/api";
  import type { Loader } from "../../lib/loader.svelte";
  import { attempt, toasts } from "../../lib/toasts.svelte";

  interface Props {
    status: Loader<KeyStatus>;
    /** False while the address on the screen is not the one that a test would go to. */
    testable: boolean;
    onclear: () => Promise<void>;
  }

  let { status, testable, onclear }: Props = $props();
  let typed = $state("");

  async function save() {
    const key = typed.trim();
    typed = "";
    if (key) await call("set_key", { key }).then(status.reload);
  }

  async function test() {
    await call("test_key");
    toasts.done("TypeSafe accepted the key.");
  }

  async function clear() {
    await call("clear_key");
    await status.reload();
    await onclear();
  }
</script>

<Item
  title="API key"
  hint="Kept in your system’s keychain, never in a file."
  problem={status.error || (status.value?.error ?? "")}
>
  {#if status.value?.stored}
    <Badge tone="good" icon="lock" label="Stored" />
    <Button disabled={!testable} onclick={test}>Test key</Button>
    <Button onclick={clear}>Clear key</Button>
  {:else}
    <input
      type="password"
      aria-label="API key"
      placeholder="Paste your key"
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
