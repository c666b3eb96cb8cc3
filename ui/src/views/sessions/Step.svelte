<!-- @component One step of a session: a line for what it was, and below it what came of it. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Icon from "../../components/Icon.svelte";
  import type { IconName } from "../../components/icons";
  import Message from "../../components/Message.svelte";
  import Secrets from "../../components/Secrets.svelte";
  import Text from "../../components/Text.svelte";
  import Undo from "../../components/Undo.svelte";
  import { app } from "../../lib/app.svelte";
  import { clockTime, exactTime, list, sentence } from "../../lib/format";
  import type { SessionStep, SessionSummary, StepKind, Undoable } from "../../lib/generated/api";
  import type { Loader } from "../../lib/loader.svelte";
  import { query } from "../../lib/query.svelte";
  import { sessionAddress } from "../../lib/route.svelte";
  import { outcomeOf } from "../../lib/words";
  import { inProject } from "./paths";

  interface Props {
    step: SessionStep;
    session: SessionSummary;
    undoable: Loader<Undoable[]>;
    /** A link led here. */
    linked: boolean;
  }

  let { step, session, undoable, linked }: Props = $props();

  const ICONS: Record<StepKind, IconName> = {
    command: "terminal",
    change: "policy",
    read: "globe",
    call: "right",
    connection: "box",
    result: "eye",
    notice: "info",
  };
  const MOST_NAMED = 5;

  const text = $derived(step.kind === "command" ? step.text : inProject(step.text, session.project));
  const heldSecrets = $derived(Boolean(step.masked ?? step.exposed));
  const isPlain = $derived(step.kind === "notice" || (!step.approval && (step.decision === "allowed" || heldSecrets)));
  const wentOn = $derived(step.decision !== "blocked" && step.approval !== "deferred");

  /** What it did, beyond what its own line says. */
  const effects = $derived.by(() => {
    const unsaid = (items: string[] = []) => items.filter((item) => !step.text.includes(item));
    const files = unsaid(step.changes?.map((path) => inProject(path, session.project)));
    const hosts = unsaid(step.contacts);
    const parts = [
      files.length > 0 && `Changed ${some(files)}.`,
      hosts.length > 0 && `Contacted ${some(hosts)}.`,
      step.outside && (step.text.includes(step.outside) ? "Read outside text." : `Read outside text from ${step.outside}.`),
    ];
    return wentOn ? parts.filter(Boolean).join(" ") : "";
  });

  function some(items: string[]): string {
    const more = items.length - MOST_NAMED;
    return list(more > 1 ? [...items.slice(0, MOST_NAMED), `${more} more`] : items);
  }

  function reveal(item: HTMLElement) {
    item.scrollIntoView({ block: "center" });
    item.querySelector("button")?.focus({ preventScroll: true });
  }
</script>

<li class={{ linked }} data-step={step.kind} {@attach linked && reveal}>
  <button
    type="button"
    class="line"
    title="{exactTime(step.ts)}. Opens its details in Activity."
    onclick={() => query.show({ session: session.id }, undefined, step.seq)}
  >
    <span class="muted small numeric">{clockTime(step.ts)}</span>
    <Icon name={ICONS[step.kind]} size={14} tone="plain" />
    <span class={["text", step.kind === "command" ? "mono" : "small"]}>
      {#if step.kind === "notice"}<Message value={step.text} />{:else}<Text value={text} />{/if}
      {#if step.server && step.server !== "built-in"}<span class="muted">on <Text value={step.server} /></span>{/if}
    </span>
    {#if !isPlain}<Badge {...outcomeOf(step)} bare />{/if}
  </button>
  {#if effects || !isPlain || heldSecrets || step.undo}
    <div class="outcome stack tight small">
      {#if !isPlain && (step.detail ?? step.rule)}
        <p class="muted">
          <Message value={sentence(step.detail ?? app.ruleName(step.rule))} />
          {#if step.source}<a href={sessionAddress(session.id, step.source)}>Show where it came from</a>{/if}
        </p>
      {/if}
      {#if effects}<p class="muted"><Text value={effects} /></p>{/if}
      <Secrets masked={step.masked} exposed={step.exposed} />
      {#if step.undo}<Undo id={step.undo.id} from={undoable} />{/if}
    </div>
  {/if}
</li>

<style>
  li {
    border-radius: var(--radius);
  }

  .linked {
    background: var(--accent-tint);
  }

  .line {
    display: grid;
    grid-template-columns: 54px 14px minmax(0, 1fr) auto;
    align-items: start;
    gap: 8px;
    width: 100%;
    padding: 5px 8px;
    border-radius: var(--radius);
    line-height: 18px;
  }

  .line:hover {
    background: var(--hover);
  }

  .line > :global(svg) {
    margin-top: 2px;
  }

  .text {
    max-height: 54px;
    overflow: hidden;
  }

  a {
    white-space: nowrap;
  }

  .outcome {
    margin-top: -2px;
    padding: 0 8px 8px 92px;
  }
</style>
