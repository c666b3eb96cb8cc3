<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Select from "../../components/Select.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { dayAndTime, time } from "../../lib/format";
  import type { Decision } from "../../lib/generated/api";
  import { derive, throttled } from "../../lib/loader.svelte";
  import { query, RANGES, USUAL } from "../../lib/query.svelte";
  import { DECISIONS, HIGHLIGHTS } from "../../lib/words";

  const facets = derive(() => call("facets"));
  $effect(() => app.onEvents(throttled(facets.reload, 5000)));

  const DECISION_OPTIONS = [
    { value: "", label: "Any decision" },
    ...Object.entries(DECISIONS).map(([value, { label }]) => ({ value, label })),
    { value: "blocked,would_block", label: "Blocked or would be" },
    { value: Object.keys(DECISIONS).join(), label: "Traffic only" },
  ];
  const FIELDS = [
    { key: "host", facet: "hosts" },
    { key: "server", facet: "servers" },
    { key: "method", facet: "methods" },
    { key: "rule", facet: "rules" },
  ] as const;
  /** Filters that only other views set. */
  const MARKS = [
    { key: "session", label: "One session" },
    { key: "saved", label: HIGHLIGHTS.saved.label },
    { key: "masked", label: HIGHLIGHTS.masked.label },
    { key: "hijacks", label: HIGHLIGHTS.hijacks.label },
  ] as const;

  const filter = $derived(query.filter);
  const period = $derived(
    filter.since ? `${dayAndTime(filter.since)} to ${filter.until ? time(filter.until) : "now"}` : "",
  );
  const times = $derived([
    { value: "", label: "Any time" },
    ...RANGES.map(({ minutes, label }) => ({ value: String(minutes), label })),
    ...(period ? [{ value: period, label: period }] : []),
  ]);

  const nameOf = (key: string, value: string) =>
    key === "host" ? app.hostName(value) : key === "rule" ? app.ruleName(value) : value;

  function optionsFor({ key, facet }: (typeof FIELDS)[number]) {
    const known = facets.value?.[facet] ?? [];
    const values = [...known, ...(known.includes(filter[key]) ? [] : [filter[key]])].filter(Boolean);
    return [{ value: "", label: `Any ${key}` }, ...values.map((value) => ({ value, label: nameOf(key, value) }))];
  }

  const setDecisions = (joined: string) => query.change({ decisions: joined.split(",").filter(Boolean) as Decision[] });
  const setTime = (minutes: string) => query.replace({ ...filter, since: null, until: null }, Number(minutes) || null);
</script>

<div class="row small" role="group" aria-label="Filters">
  <Select
    label="Decision"
    value={filter.decisions.join()}
    active={filter.decisions.length > 0}
    options={DECISION_OPTIONS}
    onchange={setDecisions}
  />
  {#each FIELDS as field (field.key)}
    <Select
      label="Filter by {field.key}"
      value={filter[field.key]}
      active={filter[field.key] !== ""}
      options={optionsFor(field)}
      onchange={(value) => query.change({ [field.key]: value })}
    />
  {/each}
  {#if filter.name}
    <Select
      label="Filter by tool"
      value={filter.name}
      active
      options={[
        { value: "", label: "Any tool" },
        { value: filter.name, label: filter.name },
      ]}
      onchange={(name) => query.change({ name })}
    />
  {/if}
  <Select
    label="Time"
    value={period || String(query.lastMinutes ?? "")}
    active={period !== "" || query.lastMinutes !== null}
    options={times}
    onchange={setTime}
  />
  {#each MARKS.filter(({ key }) => filter[key]) as { key, label } (key)}
    <Button icon="close" title="Removes this filter" onclick={() => query.change({ [key]: USUAL[key] })}>{label}</Button>
  {/each}
  <label class="row muted">
    <input
      type="checkbox"
      checked={!filter.hide_routine}
      onchange={({ currentTarget }) => query.change({ hide_routine: !currentTarget.checked })}
    />Handshakes and lists
  </label>
  {#if query.narrowed}<Button kind="quiet" onclick={() => query.replace()}>Clear</Button>{/if}
</div>

<style>
  div {
    flex: none;
    flex-wrap: wrap;
    gap: 6px;
    padding: 8px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  label {
    gap: 5px;
    height: var(--control);
    margin-left: 4px;
  }
</style>
