<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Code from "../../components/Code.svelte";
  import Diff from "../../components/Diff.svelte";
  import Facts from "../../components/Facts.svelte";
  import Message from "../../components/Message.svelte";
  import OtherMatches from "../../components/OtherMatches.svelte";
  import Secrets from "../../components/Secrets.svelte";
  import Text from "../../components/Text.svelte";
  import Undo from "../../components/Undo.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { exactTime, sentence } from "../../lib/format";
  import type { Event } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { indented } from "../../lib/json";
  import { derive } from "../../lib/loader.svelte";
  import { route, sessionAddress } from "../../lib/route.svelte";
  import { attempt } from "../../lib/toasts.svelte";
  import { AUTHORITIES, LAYERS, lookOf, storyOf } from "../../lib/words";
  import EventActions from "./EventActions.svelte";
  import Replay from "./Replay.svelte";

  let { event, onclose }: { event: Event; onclose: () => void } = $props();

  const host = $derived(app.hostName(event.host));
  const options = derive(() => (void draft.saved.value, call("event_options", { seq: event.seq })));
  const undoable = derive(async () => (event.saved ? call("undoable") : []));
  const source = derive(async () => {
    if (!event.source || !event.session) return undefined;
    const { steps } = await call("session", { id: event.session });
    return steps.find(({ seq }) => seq === event.seq)?.source;
  });
  const awaitsReview = $derived(
    event.diff && app.withheld.value?.some(({ server, tool }) => server === event.server && tool === event.name),
  );
  const facts = $derived({
    Host: host,
    Server: event.server,
    Folder: event.folder && shortPath(event.folder),
    Method: event.transport === "gateway" ? undefined : event.method,
    Name: event.name,
    URI: event.uri,
    Changes: event.changes?.map(shortPath).join(", "),
    Contacts: event.contacts?.join(", "),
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
    if (event.decidedBy) return route.go("policy", "team");
    if (event.layer === "hard_rule") return route.go("policy", `rules/${event.policyRule}`);
    if (event.layer === "containment") return route.go("servers");
    draft.wantedLine = (await call("find_rule", { seq: event.seq, yaml: draft.yaml })) ?? undefined;
    route.go("policy", "yaml");
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<section aria-label="Event details" aria-busy={options.loading} onkeydown={({ key }) => key === "Escape" && onclose()}>
  <header class="row">
    <Badge {...lookOf(event)} />
    <span class="muted small numeric grow">{exactTime(event.ts)}</span>
    <Button kind="quiet" icon="close" label="Close details" onclick={onclose} />
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="body stack" tabindex="0">
    <p class="story">
      {#if event.transport === "system"}<Message value={event.reason ?? ""} />{:else}<Text
          value={storyOf(event, host)}
        />{/if}
    </p>
    {#if event.offence}<Code {...event.offence} />{/if}
    <Secrets masked={event.masked} exposed={event.exposed} />
    {#if event.saved}<Undo id={event.saved} from={undoable} />{/if}
    {#if event.layer}
      <div>
        <h2>Why</h2>
        <p><Message value={sentence(event.detail ?? event.reason ?? "")} /></p>
        <p class="muted small source">
          {event.decidedBy ? AUTHORITIES[event.decidedBy] : LAYERS[event.layer]}
          {#if event.policyRule && event.layer !== "pipeline"}· <button
              type="button"
              class="link"
              onclick={() => attempt(openRule)}
            >
              <Text value={app.ruleName(event.policyRule)} />
            </button>{/if}
        </p>
      </div>
      <OtherMatches also={event.also} />
      {#if options.value?.whyNotAllow}
        <p class="muted small"><Message value={sentence(options.value.whyNotAllow)} /></p>
      {/if}
    {:else if event.detail}
      <p class="muted"><Message value={event.detail} /></p>
    {/if}
    {#if event.session}
      <p class="row wrap small links">
        {#if source.value}<a href={sessionAddress(event.session, source.value)}>Show where it came from</a>{/if}
        <a href={sessionAddress(event.session, event.seq)}>Show in its session</a>
      </p>
    {/if}
    {#if options.value?.replay}<Replay seq={event.seq} />{/if}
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
  <footer class="row wrap">
    {#if options.value}<EventActions {event} options={options.value} />{/if}
    {#if awaitsReview}<Button onclick={() => route.go("approvals")}>Review in Approvals</Button>{/if}
  </footer>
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

  .links {
    gap: 4px 16px;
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
    padding: 9px 16px;
    border-top: 1px solid var(--line);
  }

  footer:not(:has(:global(button))) {
    display: none;
  }
</style>
