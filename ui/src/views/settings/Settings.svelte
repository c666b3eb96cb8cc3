<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Message from "../../components/Message.svelte";
  import Page from "../../components/Page.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import { app } from "../../lib/app.svelte";
  import { sentence } from "../../lib/format";
  import { shortPath } from "../../lib/hosts.svelte";
  import { route } from "../../lib/route.svelte";
  import General from "./General.svelte";
  import Health from "./Health.svelte";
  import Listeners from "./Listeners.svelte";
  import Scorer from "./Scorer.svelte";

  const TABS = [
    { value: "general", label: "General", page: General },
    { value: "scorer", label: "Scorer", page: Scorer },
    { value: "listeners", label: "Listeners", page: Listeners },
    { value: "health", label: "Health", page: undefined },
  ] as const;
  const tab = $derived(TABS.find(({ value }) => value === route.section) ?? TABS[0]);
  const damage = $derived(app.status.concerns.find(({ kind }) => kind === "settings"));
</script>

<Page title="Settings">
  {#snippet lead()}<Segmented
      label="Settings view"
      name="tab"
      value={tab.value}
      options={TABS}
      onchange={(section) => route.go("settings", section)}
    />{/snippet}
  {#if tab.page}
    {#if damage}
      <Banner tone="bad">
        <strong>The settings file cannot be read, so these are the settings in force, not the ones in the file.</strong>
        <p class="small"><Message value={sentence(shortPath(damage.message))} /></p>
      </Banner>
    {/if}
    {const Section = $derived(tab.page)}
    <Loaded from={app.settings}>{#snippet children(settings)}<Section {settings} />{/snippet}</Loaded>
  {:else}
    <Health />
  {/if}
</Page>
