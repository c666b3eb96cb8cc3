<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Facts from "../../components/Facts.svelte";
  import Item from "../../components/Item.svelte";
  import Loaded from "../../components/Loaded.svelte";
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
        <Item title={capitalised(check)} hint={shortPath(`${sentence(detail)} ${fix}`)}>
          <Badge {...LOOKS[health]} bare />
        </Item>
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
