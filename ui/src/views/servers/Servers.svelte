<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Message from "../../components/Message.svelte";
  import Page from "../../components/Page.svelte";
  import { app } from "../../lib/app.svelte";
  import { list } from "../../lib/format";
  import { describeProblem, isPresent, preview, protect, run, unprotect } from "../../lib/hosts.svelte";
  import { throttled } from "../../lib/loader.svelte";
  import { route } from "../../lib/route.svelte";
  import { STATES } from "../../lib/words";
  import HostCard from "./HostCard.svelte";
  import RoutedOffer from "./RoutedOffer.svelte";
  import ServerRow from "./ServerRow.svelte";

  const coverage = $derived(app.status.coverage);
  const isPassing = $derived(["off", "paused", "observing"].includes(app.status.state));
  const exposed = $derived(app.status.concerns.some(({ kind }) => kind === "unprotected"));
  $effect(() => void app.servers.reload());
  $effect(() => app.onEvents(throttled(app.servers.reload, 2000)));
</script>

<Page title="Servers">
  {#snippet lead()}
    {#if coverage.servers}<span class="muted numeric clip">
        {coverage.protectedServers + coverage.hookedServers} of {coverage.servers} {isPassing ? "set up" : "protected"}
      </span>{/if}
  {/snippet}
  {#snippet actions()}
    {#if coverage.protectedHosts}<Button onclick={() => preview.open("Unprotect all hosts", unprotect())}>
        Unprotect all
      </Button>{/if}
    {#if coverage.hosts}
      <Button onclick={() => preview.open("Protect all MCP hosts", protect())}>Preview changes</Button>
      <Button kind={exposed ? "primary" : "normal"} onclick={() => run(protect())}>Protect all MCP hosts</Button>
    {/if}
  {/snippet}
  <Loaded from={app.servers} waiting="Looking for agents…">
    {#snippet children({ scan, states, others })}
      {const present = $derived(scan.hosts.filter(isPresent))}
      {const absent = $derived(list(scan.hosts.filter((host) => !isPresent(host)).map(({ name }) => name)))}
      {#each scan.errors as problem, index (index)}<Banner tone="warn">
          <Message value={describeProblem(problem)} />
        </Banner>{/each}
      {#if isPassing}
        {const { icon, tone, headline } = $derived(STATES[app.status.state])}
        <Banner {icon} {tone}>
          <strong>{headline}.</strong> Every call passes for now, even to a protected server.
          {#snippet actions()}<Button onclick={() => route.go("overview")}>Open Overview</Button>{/snippet}
        </Banner>
      {/if}
      <RoutedOffer {scan} />
      {#each present as host (host.id)}<HostCard {host} {states} />{/each}
      {#if others.length}
        <Card title="Started another way" hint="These run behind the firewall, but are in no host’s configuration.">
          {#each others as live, index (index)}<ServerRow {live} />{/each}
        </Card>
      {/if}
      {#if !present.length && !others.length}
        <Empty
          icon="servers"
          title="No agents found"
          hint="None of {absent} is installed. One that you install later shows here by itself."
        >
          <Button onclick={() => route.go("settings")}>Add a project folder</Button>
        </Empty>
      {:else if absent}
        <p class="muted small">
          Not found on this machine: {absent}. To find the servers of a project,
          <a href="#/settings">add its folder</a>.
        </p>
      {/if}
    {/snippet}
  </Loaded>
</Page>
