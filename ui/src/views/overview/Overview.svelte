<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Page from "../../components/Page.svelte";
  import Select from "../../components/Select.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { MINUTE } from "../../lib/format";
  import { derive, throttled } from "../../lib/loader.svelte";
  import { RANGES } from "../../lib/query.svelte";
  import Chart from "./Chart.svelte";
  import Concerns from "./Concerns.svelte";
  import LatestBlocks from "./LatestBlocks.svelte";
  import Protection from "./Protection.svelte";
  import TopBlocked from "./TopBlocked.svelte";

  let range = $state.raw<(typeof RANGES)[number]>(RANGES[1]);

  const summary = derive(async () => {
    const { minutes, bucketSeconds: seconds } = range;
    const now = Date.now();
    const since = new Date(now - minutes * MINUTE).toISOString();
    const [stats, latest] = await Promise.all([
      call("stats", { filter: { since }, seconds }),
      call("events", { filter: { since, decisions: ["blocked", "would_block"] }, limit: 5 }),
    ]);
    return { stats, latest: latest.events, minutes, seconds, now };
  });
  $effect(() => app.onEvents(throttled(summary.reload, 2000)));
</script>

<Page title="Overview">
  <Protection />
  <Concerns />
  <Loaded from={summary}>
    {#snippet children({ stats, latest, minutes, seconds, now })}
      <Card title="Decisions" padded>
        {#snippet actions()}
          <Select
            label="Time range"
            value={range.label}
            options={RANGES.map(({ label }) => ({ value: label, label }))}
            onchange={(chosen) => (range = RANGES.find(({ label }) => label === chosen) ?? range)}
          />
        {/snippet}
        <Chart {stats} {minutes} {seconds} {now} />
      </Card>
      <div class="pair">
        <TopBlocked {stats} {minutes} />
        <LatestBlocks events={latest} />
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
