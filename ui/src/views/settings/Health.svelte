<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Facts from "../../components/Facts.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Message from "../../components/Message.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { capitalised, sentence } from "../../lib/format";
  import type { Diagnosis, Health } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";
  import type { Look } from "../../lib/words";

  const LOOKS: Record<Health, Look> = {
    failed: { label: "Failed", icon: "blocked", tone: "bad" },
    warning: { label: "Warning", icon: "warning", tone: "warn" },
    ok: { label: "Good", icon: "check", tone: "good" },
  };
  const rank = ({ health }: Diagnosis) => Object.keys(LOOKS).indexOf(health);
  const diagnoses = derive(() => call("doctor"));
</script>

<Card title="Checks">
  {#snippet actions()}<Button icon="restart" onclick={diagnoses.reload}>Check again</Button>{/snippet}
  <Loaded from={diagnoses} waiting="Checking…">
    {#snippet children(all)}
      {#each all.toSorted((one, other) => rank(one) - rank(other)) as { check, health, detail, fix }, index (index)}
        <div class="check row" data-check={check} data-health={health}>
          <div class="grow">
            <p>{capitalised(check)}</p>
            <p class="muted small"><Message value={shortPath(sentence(detail))} /></p>
            {#if fix}<p class="small"><Message value={shortPath(fix)} /></p>{/if}
          </div>
          <span class="health"><Badge {...LOOKS[health]} bare /></span>
        </div>
      {/each}
    {/snippet}
  </Loaded>
</Card>

<Card title="About" padded>
  <Facts
    facts={{
      Version: app.about.version,
      "Home folder": shortPath(app.about.home),
      Policy: shortPath(app.about.policyFile),
    }}
  />
</Card>

<style>
  .check {
    gap: 16px;
    padding: 8px 14px;
  }

  .health {
    display: flex;
    flex: none;
    width: 80px;
  }
</style>
