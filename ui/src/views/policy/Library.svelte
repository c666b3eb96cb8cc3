<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Picker from "../../components/Picker.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import type { Template } from "../../lib/generated/api";
  import { derive } from "../../lib/loader.svelte";
  import { review } from "../../lib/review.svelte";
  import Comparison from "./Comparison.svelte";

  const templates = derive(() => call("templates"));

  function use({ name, yaml }: Template) {
    const notes = ["A template replaces the whole policy, your exceptions too. The one you have stays in History."];
    review.change = {
      title: `Use “${name}”`,
      yaml,
      base: draft.saved.value?.revision ?? "",
      summary: `Use the template “${name}”`,
      notes,
    };
  }
</script>

<Loaded from={templates}>
  {#snippet children(entries)}
    <Picker
      label="Templates"
      {entries}
      keyOf={({ id }) => id}
      describe={({ name, description }) => ({ title: name, hint: description })}
    >
      {#snippet children(template)}
        <div class="row">
          <div class="grow">
            <h2>{template.name}</h2>
            <p class="muted small">{template.description}</p>
          </div>
          <Button kind="primary" disabled={template.yaml === draft.saved.value?.yaml} onclick={() => use(template)}>
            Use this template…
          </Button>
        </div>
        <Comparison yaml={template.yaml} />
      {/snippet}
    </Picker>
  {/snippet}
</Loaded>
