<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Picker from "../../components/Picker.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { exactTime } from "../../lib/format";
  import type { PolicyVersion } from "../../lib/generated/api";
  import { derive } from "../../lib/loader.svelte";
  import { route } from "../../lib/route.svelte";
  import { toasts } from "../../lib/toasts.svelte";
  import Comparison from "./Comparison.svelte";

  const versions = derive(async () => {
    if (!draft.saved.value) return [];
    const all = await call("history");
    const titles = await call("history_titles");
    return all.map((version) => ({ ...version, title: titles[version.id] ?? version.reason }));
  });

  async function rollBack({ id, ts }: PolicyVersion) {
    draft.saved.value = await call("rollback", { id, base: draft.saved.value?.revision });
    toasts.done(`The policy is as it was on ${exactTime(ts)}.`);
  }
</script>

<Loaded from={versions}>
  {#snippet children(entries)}
    {#if entries.length}
      {#key entries[0]?.id}
        <Picker
          label="Versions"
          {entries}
          keyOf={({ id }) => id}
          describe={({ ts, title }) => ({ title, hint: exactTime(ts) })}
        >
          {#snippet children(version)}
            <div class="row">
              <div class="grow">
                <h2><Text value={version.title} /></h2>
                <p class="muted small">
                  {exactTime(version.ts)}{#if version.title !== version.reason}&nbsp;· <Text value={version.reason} />{/if}
                </p>
              </div>
              {#if version.yaml !== draft.saved.value?.yaml}
                <Button
                  kind="primary"
                  icon="undo"
                  disabled={!app.about.policyWritable}
                  onclick={() => rollBack(version)}
                >
                  Roll back to this version
                </Button>
              {/if}
            </div>
            <Comparison yaml={version.yaml} />
          {/snippet}
        </Picker>
      {/key}
    {:else}
      <Empty
        icon="clock"
        title="No earlier versions"
        hint="Each time the policy is saved, a version is kept here to compare with and go back to."
      >
        <Button onclick={() => route.go("policy", "library")}>Start from a template</Button>
      </Empty>
    {/if}
  {/snippet}
</Loaded>
