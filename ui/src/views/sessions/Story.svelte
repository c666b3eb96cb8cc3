<!-- @component One session: what it touched, and then its steps in order. -->
<script lang="ts">
  import { untrack } from "svelte";
  import Button from "../../components/Button.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { count, dayAndTime, number, time } from "../../lib/format";
  import type { SessionStep, SessionSummary } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { derive, throttled } from "../../lib/loader.svelte";
  import { query } from "../../lib/query.svelte";
  import { route } from "../../lib/route.svelte";
  import Marks from "./Marks.svelte";
  import { inProject } from "./paths";
  import Step from "./Step.svelte";
  import Touched from "./Touched.svelte";

  let { id }: { id: string } = $props();

  /** A long session shows its end, and this many more steps at each request. */
  const PAGE = 200;
  const VIEWS = [
    { value: "all", label: "Every step" },
    { value: "notable", label: "What mattered" },
  ] as const;

  const story = derive(() => call("session", { id }));
  const undoable = derive(async () => (story.value?.summary.saved ? call("undoable") : []));
  $effect(() => app.onEvents(throttled(story.reload, 1000)));

  let view = $state<(typeof VIEWS)[number]["value"]>("all");
  let wanted = $state(PAGE);
  const linked = $derived(Number(route.entry));

  const mattered = ({ seq, decision, approval, undo, masked, exposed }: SessionStep) =>
    decision !== "allowed" || Boolean(approval ?? undo ?? masked ?? exposed) || seq === linked;
  const steps = $derived((story.value?.steps ?? []).filter((step) => view === "all" || mattered(step)));
  const hidden = $derived.by(() => {
    const place = steps.findIndex(({ seq }) => seq === linked);
    const beforeTheEnd = Math.max(0, steps.length - wanted);
    return place < 0 ? beforeTheEnd : Math.min(place, beforeTheEnd);
  });

  /** A session that is shown from its middle opens at what happened last. */
  function showEnd(list: HTMLElement) {
    if (untrack(() => hidden > 0 && !linked)) list.scrollTop = list.scrollHeight;
  }

  function period({ started, ended }: SessionSummary): string {
    const isOneDay = new Date(started).toDateString() === new Date(ended).toDateString();
    if (dayAndTime(started) === dayAndTime(ended)) return dayAndTime(started);
    return `${dayAndTime(started)} to ${isOneDay ? time(ended) : dayAndTime(ended)}`;
  }
</script>

<section class="stack" aria-label="Story">
  <Loaded from={story}>
    {#snippet children({ summary, changes, contacts })}
      <header class="stack tight">
        <div class="row">
          <div class="grow">
            <h2>
              <Text value={app.hostName(summary.host) || "An agent"} />
              {#if summary.project}<span class="muted place">in <Text value={shortPath(summary.project)} /></span>{/if}
            </h2>
            <p class="muted small">{period(summary)} · {count(summary.calls, "call")}</p>
          </div>
          <Button icon="activity" onclick={() => query.show({ session: id })}>Show in Activity</Button>
        </div>
        <Marks session={summary} />
      </header>
      <Touched
        files={changes.map((path) => inProject(path, summary.project))}
        hosts={contacts}
        contained={summary.contained}
      />
      <div class="row">
        <Segmented label="Steps to show" value={view} options={VIEWS} onchange={(chosen) => (view = chosen)} />
        <span class="grow"></span>
        {#if hidden}
          <Button onclick={() => (wanted = steps.length - hidden + PAGE)}>
            Show earlier steps <span class="muted numeric">{number(hidden)}</span>
          </Button>
        {/if}
      </div>
      {#if steps.length}
        <ol {@attach showEnd}>
          {#each steps.slice(hidden) as step (step.seq)}
            <Step {step} session={summary} {undoable} linked={step.seq === linked} />
          {/each}
        </ol>
      {:else}
        <p class="muted">{view === "all" ? "It has made no calls yet." : "Nothing was stopped, saved or masked."}</p>
      {/if}
    {/snippet}
  </Loaded>
</section>

<style>
  section {
    padding: 16px var(--gutter) 0;
    overflow: hidden;
    background: var(--surface);
  }

  h2 {
    font-size: var(--size-title);
  }

  .place {
    font-weight: 400;
  }

  ol {
    position: relative;
    flex: 1;
    min-height: 0;
    margin: 0 calc(-1 * var(--gutter));
    padding: 6px calc(var(--gutter) - 8px) 16px;
    overflow: hidden auto;
    border-top: 1px solid var(--line);
    scroll-padding: 16px;
  }
</style>
