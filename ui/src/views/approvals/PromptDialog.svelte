<!-- @component Raises the oldest held call over whatever view is open. Escape denies it. -->
<script lang="ts">
  import Avatar from "../../components/Avatar.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import { app } from "../../lib/app.svelte";
  import { desktop } from "../../lib/backend";
  import { count } from "../../lib/format";
  import { route } from "../../lib/route.svelte";
  import { attempt } from "../../lib/toasts.svelte";
  import Choices from "./Choices.svelte";
  import { asker, headline } from "./headline";
  import Question from "./Question.svelte";

  const listedAnyway = $derived(route.view === "approvals" && !app.welcoming);
</script>

{#each listedAnyway ? [] : app.prompts.slice(0, 1) as prompt (prompt.id)}
  <Dialog
    title={headline(prompt)}
    hint="It waits for your answer. Other calls go on meanwhile."
    onclose={() => void attempt(() => desktop.answer(prompt.id, "deny"))}
  >
    {#snippet lead()}<Avatar name={asker(prompt)} size={36} />{/snippet}
    <Question {prompt} />
    {#if app.prompts.length > 1}<a class="small" href="#/approvals">
        {count(app.prompts.length - 1, "more call")} waiting
      </a>{/if}
    {#snippet actions()}<Choices {prompt} />{/snippet}
  </Dialog>
{/each}
