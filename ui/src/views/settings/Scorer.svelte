<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Field from "../../components/Field.svelte";
  import Item from "../../components/Item.svelte";
  import ReadOnly from "../../components/ReadOnly.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import type { ScorerKind, ScorerSettings, Settings } from "../../lib/generated/api";
  import { derive } from "../../lib/loader.svelte";
  import { toasts } from "../../lib/toasts.svelte";
  import Key from "./Key.svelte";

  let { settings }: { settings: Settings } = $props();
  const classifier = $derived(settings.classifier);

  const KINDS = [
    { value: "offline", label: "Offline" },
    { value: "typesafe", label: "TypeSafe" },
    { value: "generic", label: "Your own" },
  ] as const;
  const HINTS: Record<ScorerKind, string> = {
    offline: "Built in. Nothing leaves this machine.",
    typesafe: "TypeSafe System One, with your own key.",
    generic: "An evaluator that you run, over HTTP.",
  };
  const MILLISECONDS = { type: "number", min: 1, max: 600_000, width: 110 } as const;

  const setClassifier = (part: Partial<Settings["classifier"]>) =>
    app.changeSettings({ classifier: { ...classifier, ...part } });

  /**
   * A remote scorer that cannot work blocks every call, so it is set up here and switched on by a second, deliberate
   * step. It starts blank, as one service's key must never go to the address of another.
   */
  let planned = $state.raw<ScorerSettings>();
  const scorer = $derived(planned ?? settings.scorer);
  const kind = $derived(scorer.kind);

  // Asking may make the keychain prompt for its password, so it waits until the key matters.
  const wantsKey = $derived(kind === "typesafe");
  const key = derive(async () => (wantsKey ? call("key_status") : { stored: false, error: null }));

  async function use(wanted: ScorerSettings) {
    await app.changeSettings({ scorer: wanted });
    planned = undefined;
  }

  async function choose(wanted: ScorerKind) {
    const blank = { kind: wanted, url: "", model: "", timeout_ms: null };
    if (wanted === settings.scorer.kind) planned = undefined;
    else if (wanted === "offline") await use(blank);
    else planned = blank;
  }

  async function setScorer(part: Partial<ScorerSettings>) {
    if (planned) planned = { ...planned, ...part };
    else await use({ ...scorer, ...part });
  }

  async function testScorer() {
    toasts.done(await call("test_scorer", { planned }));
  }

  async function testClassifier() {
    toasts.done(await call("test_classifier"));
  }

  /** Without its key TypeSafe would block every call. */
  async function fallBack() {
    if (settings.scorer.kind !== "typesafe") return;
    await choose("offline");
    toasts.done("The key is removed, and calls are scored offline again.");
  }
</script>

<ReadOnly what="Changing the scorer, its key or the classifier" />

<Card title="Scorer" hint="Gives a second opinion on calls that the rules let through.">
  {#snippet actions()}
    {#if kind === "generic"}<Button disabled={!scorer.url} onclick={testScorer}>Test scorer</Button>{/if}
  {/snippet}
  <Item title="Score calls with" hint={HINTS[kind]}>
    <Segmented label="Scorer" name="scorer" value={kind} options={KINDS} onchange={choose} />
  </Item>
  {#if kind === "typesafe"}<Key status={key} testable={!planned?.url} onclear={fallBack} />{/if}
  {#if kind !== "offline"}
    <Item title="Address">
      <Field
        label="Scorer address"
        quiet={!!planned}
        type="url"
        width={300}
        placeholder={kind === "typesafe" ? "TypeSafe’s own" : "http://127.0.0.1:9000/evaluate"}
        value={scorer.url}
        onsave={(url) => setScorer({ url })}
      />
    </Item>
    <Item title="Model">
      <Field
        label="Scorer model"
        quiet={!!planned}
        width={300}
        placeholder="The default"
        value={scorer.model}
        onsave={(model) => setScorer({ model })}
      />
    </Item>
    <Item title="Time limit in milliseconds">
      <Field
        label="Scorer time limit"
        quiet={!!planned}
        {...MILLISECONDS}
        placeholder="Default"
        value={scorer.timeout_ms ?? ""}
        onsave={(text) => setScorer({ timeout_ms: text ? Number(text) : null })}
      />
    </Item>
  {/if}
</Card>

{#if kind !== "offline"}
  <Banner tone={planned ? "warn" : "accent"} icon="globe">
    <strong>{planned ? "Not in use yet." : "In use."}</strong>
    The text of each call is sent to this scorer, with secrets masked. If it does not answer, the call is blocked.
    {#snippet actions()}
      {#if planned}<Button
          kind="primary"
          disabled={kind === "generic" ? !scorer.url : !key.value?.stored}
          onclick={() => use(scorer)}
        >
          Use this scorer
        </Button>{/if}
    {/snippet}
  </Banner>
{/if}

<Card title="Classifier" hint="An endpoint of yours that also checks what servers send back. That text is sent to it.">
  {#snippet actions()}
    {#if classifier.url}<Button onclick={testClassifier}>Test classifier</Button>{/if}
  {/snippet}
  <Item title="Address" hint="Leave it empty to use the built-in inspection alone.">
    <Field
      label="Classifier address"
      type="url"
      width={300}
      placeholder="Off"
      value={classifier.url}
      onsave={(url) => setClassifier({ url })}
    />
  </Item>
  {#if classifier.url}
    <Item title="Provider">
      <Field
        label="Classifier provider"
        width={300}
        value={classifier.provider}
        onsave={(provider) => setClassifier({ provider })}
      />
    </Item>
    <Item title="Threshold, from 0 to 1">
      <Field
        label="Classifier threshold"
        type="number"
        min={0}
        max={1}
        step="any"
        required
        width={110}
        value={classifier.threshold}
        onsave={(text) => setClassifier({ threshold: Number(text) })}
      />
    </Item>
    <Item title="Time limit in milliseconds">
      <Field
        label="Classifier time limit"
        {...MILLISECONDS}
        required
        value={classifier.timeout_ms}
        onsave={(text) => setClassifier({ timeout_ms: Number(text) })}
      />
    </Item>
  {/if}
</Card>
