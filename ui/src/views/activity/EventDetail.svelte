<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Code from "../../components/Code.svelte";
  import Diff from "../../components/Diff.svelte";
  import Facts from "../../components/Facts.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { exactTime, sentence } from "../../lib/format";
  import type { Event } from "../../lib/generated/api";
  import { indented } from "../../lib/json";
  import { review } from "../../lib/review.svelte";
  import { route } from "../../lib/route.svelte";
  import { attempt } from "../../lib/toasts.svelte";
  import { isRequest, LAYERS, lookOf, storyOf } from "../../lib/words";
  import Replay from "./Replay.svelte";

  let { event, onclose }: { event: Event; onclose: () => void } = $props();

  const host = $derived(app.hostName(event.host));
  const refusedHost = $derived(event.transport === "egress");
  const awaitsReview = $derived(
    event.diff && app.withheld.value?.some(({ server, tool }) => server === event.server && tool === event.name),
  );
  const facts = $derived({
    Host: host,
    Server: event.server,
    Method: event.method,
    Name: event.name,
    URI: event.uri,
    Rule: event.policyRule,
    Pattern: event.policyPattern,
    Score: event.score?.toFixed(2),
    Suspicion: event.suspicionScore?.toString(),
    Signals: event.suspicionFlags?.join(", "),
    Classifier: event.classifier && `${event.classifier} ${event.classifierScore?.toFixed(2) ?? ""}`,
    Through: event.transport,
    "Request id": event.requestId ?? event.id,
    "Trace id": event.traceId,
  });

  /** A built-in rule has its own row in the simple view, and a sandbox its server's; anything else is a line of the YAML. */
  async function openRule() {
    if (event.layer === "hard_rule") return route.go("policy", `rules/${event.policyRule}`);
    if (event.layer === "containment") return route.go("servers");
    draft.wantedLine = (await call("find_rule", { seq: event.seq, yaml: draft.yaml })) ?? undefined;
    route.go("policy", "yaml");
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<section aria-label="Event details" onkeydown={({ key }) => key === "Escape" && onclose()}>
  <header class="row">
    <Badge {...lookOf(event)} />
    <span class="muted small numeric grow">{exactTime(event.ts)}</span>
    <Button kind="quiet" icon="close" label="Close details" onclick={onclose} />
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="body stack" tabindex="0">
    <p class="story"><Text value={storyOf(event, host)} /></p>
    {#if event.offence}<Code {...event.offence} />{/if}
    {#if event.layer}
      <div>
        <h2>Why</h2>
        <p><Text value={sentence(event.detail ?? event.reason ?? "")} /></p>
        <p class="muted small source">
          {LAYERS[event.layer]}
          {#if event.policyRule && event.layer !== "pipeline"}· <button
              type="button"
              class="link"
              onclick={() => attempt(openRule)}
            >
              <Text value={app.ruleName(event.policyRule)} />
            </button>{/if}
        </p>
      </div>
    {:else if event.detail}
      <p class="muted"><Text value={event.detail} /></p>
    {/if}
    {#if isRequest(event) && !refusedHost}<Replay seq={event.seq} />{/if}
    {#if event.suspicionExcerpt}<div>
        <h2>Suspicious text</h2>
        <Code before={event.suspicionExcerpt} />
      </div>
    {:else if event.policyRule === "inspection"}
      <p class="muted small">
        The text is not kept. To log it from now on, set <code>excerpt: true</code> under <code>inspection</code> in the policy.
      </p>
    {/if}
    {#if event.diff}<div>
        <h2>What changed</h2>
        <Diff diff={event.diff} />
      </div>{/if}
    {#if event.arguments && event.arguments !== "{}"}
      <div>
        <h2>Arguments</h2>
        <Code before={indented(event.arguments)} />
        {#if event.inexact}<p class="muted small">
            Secrets were masked, or long values cut short, before this was stored.
          </p>{/if}
      </div>
    {/if}
    <div>
      <h2>Details</h2>
      <Facts {facts} />
    </div>
  </div>
  {#if isRequest(event) && event.layer !== "pipeline" && app.about.policyWritable}
    <footer class="row">
      {#if event.decision !== "allowed" || event.approval}
        <Button
          icon="check"
          onclick={() => review.edit("Allow this from now on", { kind: "allow_event", seq: event.seq })}
        >
          {#if refusedHost}<span class="clip">
              Allow <Text value={event.name ?? event.uri ?? "this host"} /> for this server
            </span>{:else}Allow this…{/if}
        </Button>
      {/if}
      {#if event.decision !== "blocked" || event.approval}
        <Button
          icon="blocked"
          onclick={() => review.edit("Block this from now on", { kind: "block_event", seq: event.seq })}
        >
          Block this…
        </Button>
      {/if}
    </footer>
  {:else if awaitsReview}
    <footer class="row"><Button onclick={() => route.go("approvals")}>Review in Approvals</Button></footer>
  {/if}
</section>

<style>
  section {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(320px, 28vw, 420px);
    border-left: 1px solid var(--line);
    background: var(--window);
  }

  header {
    padding: 10px 10px 4px 16px;
  }

  .body {
    flex: 1;
    gap: 14px;
    padding: 4px 16px 16px;
    overflow: auto;
    outline-offset: -2px;
  }

  .source {
    margin-top: 4px;
  }

  .story {
    font-weight: 500;
  }

  h2 {
    margin-bottom: 4px;
    color: var(--muted);
    font-size: var(--size-small);
  }

  footer {
    height: 44px;
    padding: 0 16px;
    border-top: 1px solid var(--line);
  }
</style>
