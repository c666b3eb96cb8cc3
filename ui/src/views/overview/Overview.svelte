<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Page from "../../components/Page.svelte";
  import Select from "../../components/Select.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { nowInMinutes } from "../../lib/clock";
  import { derive, throttled } from "../../lib/loader.svelte";
  import { RANGES, startOf, USUAL } from "../../lib/query.svelte";
  import { recall, remember } from "../../lib/remembered";
  import Chart from "./Chart.svelte";
  import Concerns from "./Concerns.svelte";
  import Highlights from "./Highlights.svelte";
  import LatestBlocks from "./LatestBlocks.svelte";
  import Protection from "./Protection.svelte";
  import TopBlocked from "./TopBlocked.svelte";

  let chosen = $state(recall<string>("range"));
  const choice = $derived(RANGES.find(({ label }) => label === chosen) ?? RANGES[1]);
  $effect(() => remember("range", chosen));

  const summary = derive(async () => {
    const { minutes, bucketSeconds: seconds } = choice;
    const range = { minutes, now: nowInMinutes() };
    const filter = { ...USUAL, since: startOf(range) };
    const [highlights, stats, latest] = await Promise.all([
      call("highlights", { filter }),
      call("stats", { filter, seconds }),
      call("events", { filter: { ...filter, decisions: ["blocked", "would_block"] }, limit: 5 }),
    ]);
    return { highlights, stats, latest: latest.events, range, seconds };
  });
  $effect(() => app.onEvents(throttled(summary.reload, 2000)));
</script>

<Page title="Overview">
  {#snippet actions()}
    <Select
      label="Time range"
      value={choice.label}
      options={RANGES.map(({ label }) => ({ value: label, label }))}
      onchange={(label) => (chosen = label)}
    />
  {/snippet}
  <Protection />
  <Concerns />
  <Loaded from={summary}>
    {#snippet children({ highlights, stats, latest, range, seconds })}
      <Highlights {highlights} {range} />
      <Card title="Decisions" padded>
        <Chart {stats} {range} {seconds} />
      </Card>
      <div class="pair">
        <TopBlocked {stats} {range} />
        <LatestBlocks events={latest} {range} />
      </div>
    {/snippet}
  </Loaded>
</Page>

<style>
  .pair {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 18px;
  }
</style>
