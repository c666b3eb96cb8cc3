<!-- @component How much is kept. A limit that would delete something says how much, and asks first. -->
<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Field from "../../components/Field.svelte";
  import Item from "../../components/Item.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { count } from "../../lib/format";
  import type { Settings } from "../../lib/generated/api";
  import { toasts } from "../../lib/toasts.svelte";

  let { settings }: { settings: Settings } = $props();

  const WHOLE = { type: "number", min: 1, max: 100_000_000, required: true, width: 110, quiet: true } as const;

  /** A change that waits for the user's yes, and what it would delete. */
  let pending = $state.raw<{ changes: Partial<Settings>; loss: string }>();
  /** Drawing the fields again puts the saved values back in them. */
  let cancellations = $state(0);

  async function save(changes: Partial<Settings>) {
    await app.changeSettings(changes);
    pending = undefined;
    toasts.done("The limit is saved.");
  }

  async function limitEvents(part: Partial<Settings["retention"]>) {
    const retention = { ...settings.retention, ...part };
    const lost = await call("count_past", { retention });
    if (lost > 0) pending = { changes: { retention }, loss: count(lost, "event") };
    else await save({ retention });
  }

  async function limitVersions(kept: number) {
    const changes = { policy_history: kept };
    const lost = (await call("history")).length - kept;
    if (lost > 0) pending = { changes, loss: count(lost, "version of the policy", "versions of the policy") };
    else await save(changes);
  }

  function cancel() {
    pending = undefined;
    cancellations++;
  }
</script>

{#key cancellations}
  <Card title="What is kept" hint="An event is dropped when it is past either limit.">
    <Item title="Days of activity">
      <Field
        label="Days of activity"
        {...WHOLE}
        value={settings.retention.max_days}
        onsave={(text) => limitEvents({ max_days: Number(text) })}
      />
    </Item>
    <Item title="Number of events">
      <Field
        label="Number of events"
        {...WHOLE}
        value={settings.retention.max_events}
        onsave={(text) => limitEvents({ max_events: Number(text) })}
      />
    </Item>
    <Item title="Versions of the policy">
      <Field
        label="Versions of the policy"
        {...WHOLE}
        value={settings.policy_history}
        onsave={(text) => limitVersions(Number(text))}
      />
    </Item>
  </Card>
{/key}

{#if pending}
  {const { changes, loss } = $derived(pending)}
  <Dialog title="Delete {loss}?" onclose={cancel}>
    <p>What is past the new limit is deleted, oldest first. This cannot be undone.</p>
    {#snippet actions()}
      <Button onclick={cancel}>Cancel</Button>
      <Button kind="danger" onclick={() => save(changes)}>Delete</Button>
    {/snippet}
  </Dialog>
{/if}
