<!-- @component The agents' sessions, newest first, and the story of the chosen one. -->
<script lang="ts">
  import Avatar from "../../components/Avatar.svelte";
  import Button from "../../components/Button.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Page from "../../components/Page.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { count, dayAndTime, isToday, time } from "../../lib/format";
  import { shortPath } from "../../lib/hosts.svelte";
  import { derive, throttled } from "../../lib/loader.svelte";
  import { route, sessionAddress } from "../../lib/route.svelte";
  import { lastPart } from "../../lib/words";
  import Marks from "./Marks.svelte";
  import Story from "./Story.svelte";

  const PAGE = 100;
  let limit = $state(PAGE);
  const sessions = derive(() => call("sessions", { limit }));
  $effect(() => app.onEvents(throttled(sessions.reload, 2000)));

  /** The newest at the time of opening. A session that starts later does not take its place. */
  let first = $state<string>();
  $effect(() => void (first ??= sessions.value?.[0]?.id));
  const chosen = $derived(route.section || first);
</script>

<Page title="Sessions" flush>
  <Loaded from={sessions}>
    {#snippet children(all)}
      {#if all.length}
        <div class="panes">
          <ul aria-label="Sessions">
            {#each all as session (session.id)}
              {const host = $derived(app.hostName(session.host) || "An agent")}
              {const project = $derived(shortPath(session.project) === "~" ? "" : lastPart(session.project))}
              <li>
                <a
                  class="row"
                  href={sessionAddress(session.id)}
                  aria-current={session.id === chosen}
                  draggable="false"
                >
                  <Avatar name={host} size={26} />
                  <span class="lines grow">
                    <span class="row">
                      <span class="title clip grow"><Text value={project || host} /></span>
                      <span class="muted small numeric">
                        {isToday(session.ended) ? time(session.ended) : dayAndTime(session.ended)}
                      </span>
                    </span>
                    <span class="row">
                      <span class="muted small clip grow">
                        {#if project}<Text value={host} /> ·{/if}
                        {count(session.calls, "call")}
                      </span>
                      <Marks {session} compact />
                    </span>
                  </span>
                </a>
              </li>
            {/each}
            {#if all.length === limit}
              <li class="more"><Button onclick={() => (limit += PAGE)}>Show older sessions</Button></li>
            {/if}
          </ul>
          {#if chosen}{#key chosen}<Story id={chosen} />{/key}{/if}
        </div>
      {:else}
        <Empty
          icon="clock"
          title="No sessions yet"
          hint="When a protected agent works, its session shows here as a story, with what can be undone."
        >
          <Button onclick={() => route.go("servers")}>Open Servers</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

<style>
  .panes {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / clamp(230px, 28%, 320px) minmax(0, 1fr);
    min-height: 0;
  }

  ul {
    position: relative;
    padding: 8px;
    overflow: auto;
    border-right: 1px solid var(--line);
  }

  a {
    gap: 10px;
    padding: 6px 10px;
    border-radius: var(--radius);
    color: inherit;
    cursor: default;
    text-decoration: none;
  }

  a:hover {
    background: var(--hover);
  }

  a[aria-current="true"] {
    background: var(--accent-tint);
  }

  .lines {
    display: grid;
  }

  .title {
    font-weight: 500;
  }

  .more {
    margin: 8px;
    text-align: center;
  }
</style>
