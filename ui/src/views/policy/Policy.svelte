<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Page from "../../components/Page.svelte";
  import ReadOnly from "../../components/ReadOnly.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { sentence } from "../../lib/format";
  import { derive, throttled } from "../../lib/loader.svelte";
  import { route } from "../../lib/route.svelte";
  import DraftBar from "./DraftBar.svelte";
  import History from "./History.svelte";
  import Library from "./Library.svelte";
  import Overtaken from "./Overtaken.svelte";
  import Rules from "./Rules.svelte";
  import Team from "./Team.svelte";
  import Tools from "./Tools.svelte";
  import TryBox from "./TryBox.svelte";
  import Yaml from "./Yaml.svelte";

  const TABS = [
    { value: "rules", label: "Rules" },
    { value: "tools", label: "Tools" },
    { value: "yaml", label: "YAML" },
    { value: "team", label: "Team" },
    { value: "library", label: "Library" },
    { value: "history", label: "History" },
  ] as const;

  const tab = $derived(TABS.find(({ value }) => value === route.section)?.value ?? "rules");
  let trying = $state(false);

  // The diff is against the saved policy, so a change to either means checking again.
  const check = derive(async () => draft.saved.value && call("check_policy", { yaml: draft.yaml }));
  const outline = derive(async () => draft.saved.value && call("outline", { yaml: draft.yaml }));
  const reloadOutline = throttled(outline.reload, 1000);
  $effect(() => app.onNotice(["events", "tools", "servers"], reloadOutline));
  const error = $derived(check.value?.error);
</script>

<Page title="Policy" flush>
  {#snippet lead()}<Segmented
      label="Policy view"
      name="tab"
      value={tab}
      options={TABS}
      onchange={(section) => route.go("policy", section)}
    />{/snippet}
  {#snippet actions()}<Button icon="play" aria-expanded={trying} onclick={() => (trying = !trying)}>
      Try it
    </Button>{/snippet}
  {#if !app.about.policyWritable || draft.overtaken}
    <div class="notices stack tight">
      <ReadOnly what="You can try changes here. Saving them, or rolling back," />
      {#if draft.overtaken}<Overtaken />{/if}
    </div>
  {/if}
  <Loaded from={draft.saved}>
    {#if tab === "yaml"}
      <Yaml check={check.value} outline={outline.value} />
    {:else if tab === "team"}
      <Team />
    {:else if tab === "library"}
      <Library />
    {:else if tab === "history"}
      <History />
    {:else if error}
      <Empty
        icon="warning"
        tone="bad"
        title="The policy has an error on line {error.line}"
        hint={sentence(error.message)}
      >
        <Button onclick={() => ((draft.wantedLine = error.line), route.go("policy", "yaml"))}>
          Fix it in the YAML
        </Button>
        <Button onclick={() => route.go("policy", "history")}>Go back to an earlier version</Button>
      </Empty>
    {:else}
      <Loaded from={outline}>
        {#snippet children(shown)}
          {#if shown && tab === "rules"}<Rules {...shown} />{:else if shown}<Tools servers={shown.servers} />{/if}
        {/snippet}
      </Loaded>
    {/if}
  </Loaded>
  {#if trying}<TryBox servers={outline.value?.servers ?? []} onclose={() => (trying = false)} />{/if}
  {#if draft.dirty || tab === "yaml"}<DraftBar check={check.value} />{/if}
</Page>

<style>
  .notices {
    flex: none;
    padding: 10px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
</style>
