<script lang="ts">
  import Button from "../../components/Button.svelte";
  import { desktop } from "../../lib/backend";
  import type { Answer, Prompt } from "../../lib/generated/api";
  import { Arming } from "./arming.svelte";
  import { isConnection } from "./headline";

  let { prompt }: { prompt: Prompt } = $props();
  const arming = new Arming();
  const matches = $derived([prompt.verdict, ...(prompt.verdict.also ?? [])]);
  const isAdministrators = $derived(matches.some(({ decidedBy }) => decidedBy === "administrator"));

  async function allow(choice: Answer) {
    if (arming.armed) await desktop.answer(prompt.id, choice);
  }
</script>

<svelte:window onfocus={arming.disarm} onkeydowncapture={arming.press} />

<Button kind="danger" onclick={() => desktop.answer(prompt.id, "deny")}>Deny</Button>
<span class="grow"></span>
{#if isConnection(prompt)}
  {#if prompt.project}{@render choice("project", "Keep for the project")}{/if}
  {@render choice("once", "Allow for this run")}
{:else}
  {#if prompt.always}{@render choice("always", "Always allow")}{/if}
  {#if prompt.project}{@render choice("project", "Keep for the project")}{/if}
  {#if !isAdministrators}{@render choice("hour", "Allow for an hour")}{/if}
  {@render choice("once", "Allow once")}
{/if}

{#snippet choice(answer: Answer, label: string)}
  <Button kind={answer === "once" ? "primary" : "normal"} aria-disabled={!arming.armed} onclick={() => allow(answer)}>
    {label}
  </Button>
{/snippet}
