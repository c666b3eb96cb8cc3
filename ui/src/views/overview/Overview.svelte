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
    const [stats, latest] = await Promise.all([
      call("stats", { filter, seconds }),
      call("events", { filter: { ...filter, decisions: ["blocked", "would_block"] }, limit: 5 }),
    ]);
    return { stats, latest: latest.events, range, seconds };
  });
  $effect(() => app.onEvents(throttled(summary.reload, 2000)));
</script>

<Page title="Overview">
  <Protection />
  <Concerns />
  <Loaded from={summary}>
    {#snippet children({ stats, latest, range, seconds })}
      <Card title="Decisions" padded>
        {#snippet actions()}
          <Select
            label="Time range"
            value={choice.label}
            options={RANGES.map(({ label }) => ({ value: label, label }))}
            onchange={(label) => (chosen = label)}
          />
        {/snippet}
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
