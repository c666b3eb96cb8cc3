<!-- @component Sending the log to an OpenTelemetry collector, and how far that has got. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Field from "../../components/Field.svelte";
  import Item from "../../components/Item.svelte";
  import Switch from "../../components/Switch.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { count, shortTime } from "../../lib/format";
  import type { CollectorStatus, Settings } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";
  import type { Look } from "../../lib/words";

  let { settings }: { settings: Settings } = $props();

  const REFRESH_MS = 1000;

  const status = derive(() => (void settings.collector, call("collector_status")));
  const isOn = $derived(status.value?.on ?? false);
  const byFlag = $derived(status.value?.byFlag ?? false);
  const waiting = $derived(status.value?.waiting ?? 0);
  const isLocked = $derived(!app.about.policyWritable);
  let isConfirming = $state(false);

  // Another process may be the one that sends.
  $effect(() => {
    if (!isOn) return;
    const timer = setInterval(() => status.loading || void status.reload(), REFRESH_MS);
    return () => clearInterval(timer);
  });

  const change = (part: Partial<Settings["collector"]>) =>
    app.changeSettings({ collector: { ...settings.collector, ...part } });

  async function toggle(enabled: boolean) {
    if (!enabled && waiting > 0 && status.value?.error && !isConfirming) return void (isConfirming = true);
    await change({ enabled });
    isConfirming = false;
  }

  function lookOf({ error, running, lastSuccess }: CollectorStatus): Look {
    if (error) return { label: "Failing", icon: "warning", tone: "bad" };
    if (running && lastSuccess) return { label: "Sending", icon: "check", tone: "good" };
    return { label: running ? "Ready" : "Not running", icon: "clock", tone: "plain" };
  }

  function progressOf({ lastSuccess, endpoint }: CollectorStatus): string {
    const sent = lastSuccess ? `Last sent ${shortTime(lastSuccess)}` : "Nothing sent yet";
    return endpoint ? `${sent} · ${endpoint}` : sent;
  }

  const switchHint = $derived.by(() => {
    if (byFlag) return "On for as long as `serve --otel` runs.";
    if (isLocked) return "To change this here, start with `--policy-write`.";
    return "New events only, with their commands and arguments. Secrets are masked.";
  });
</script>

<Card title="OpenTelemetry" hint="Copies the activity log to your team’s collector, over OTLP/HTTP.">
  <Item title="Send events to a collector" hint={switchHint} problem={status.error}>
    <Switch
      label="Send events to a collector"
      checked={settings.collector.enabled || byFlag}
      disabled={byFlag || isLocked}
      onchange={toggle}
    />
  </Item>
  <Item title="Address" hint="If empty, the standard `OTEL_*` variables decide. Credentials always come from them.">
    <Field
      label="Collector address"
      type="url"
      width={280}
      placeholder="https://otel.example.com:4318"
      disabled={isLocked}
      value={settings.collector.endpoint}
      onsave={(endpoint) => change({ endpoint })}
    />
  </Item>
  {#if status.value?.on}
    <Item
      title={waiting ? `${count(waiting, "event")} waiting` : "No events waiting"}
      hint={progressOf(status.value)}
      problem={shortPath(status.value.error ?? status.value.loss ?? "")}
    >
      <Badge {...lookOf(status.value)} />
    </Item>
  {/if}
</Card>

{#if isConfirming}
  <Dialog title="Stop sending?" onclose={() => (isConfirming = false)}>
    <p>{count(waiting, "waiting event")} will stay in the log and never be sent, even if you switch this on again.</p>
    {#snippet actions()}
      <Button onclick={() => (isConfirming = false)}>Cancel</Button>
      <Button kind="danger" onclick={() => toggle(false)}>Stop sending</Button>
    {/snippet}
  </Dialog>
{/if}
