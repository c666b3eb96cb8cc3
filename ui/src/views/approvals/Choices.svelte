<script lang="ts">
  import Button from "../../components/Button.svelte";
  import { desktop } from "../../lib/backend";
  import type { Answer, Prompt } from "../../lib/generated/api";
  import { Arming } from "./arming.svelte";

  let { prompt }: { prompt: Prompt } = $props();
  const arming = new Arming();

  async function allow(choice: Answer) {
    if (arming.armed) await desktop.answer(prompt.id, choice);
  }
</script>

<svelte:window onfocus={arming.disarm} onkeydowncapture={arming.press} />

<Button kind="danger" onclick={() => desktop.answer(prompt.id, "deny")}>Deny</Button>
<span class="grow"></span>
{#if prompt.always}<Button aria-disabled={!arming.armed} onclick={() => allow("always")}>Always allow</Button>{/if}
<Button aria-disabled={!arming.armed} onclick={() => allow("hour")}>Allow for an hour</Button>
<Button kind="primary" aria-disabled={!arming.armed} onclick={() => allow("once")}>Allow once</Button>
