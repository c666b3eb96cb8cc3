<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Card from "../../components/Card.svelte";
  import Column from "../../components/Column.svelte";
  import Message from "../../components/Message.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import { draft } from "../../lib/draft.svelte";
  import type { Action, PolicyOutline } from "../../lib/generated/api";
  import { route } from "../../lib/route.svelte";
  import { visible } from "../../lib/visible";
  import { ACTIONS } from "../../lib/words";
  import Exceptions from "./Exceptions.svelte";

  let { rules, exceptions }: PolicyOutline = $props();

  const OPTIONS = [
    ...(["block", "ask", "flag"] as const).map((value) => ({ value, ...ACTIONS[value] })),
    { value: "allow", label: "Off" } as const,
  ];
  const nameOf = (action: Action) => OPTIONS.find(({ value }) => value === action)?.label;
  const place = (action: Action) => OPTIONS.findIndex(({ value }) => value === action);
  const isMilder = (action: Action, than: Action) => place(action) > place(than);

  function reveal(row: HTMLElement) {
    row.scrollIntoView({ block: "center" });
    row.querySelector<HTMLElement>(":checked")?.focus();
  }
</script>

<Column>
  <Card
    title="Built-in rules"
    hint="Block stops an action. Ask holds it until you answer. Flag lets it pass and marks it in Activity."
  >
    {#each rules as { id, title, reason, action, defaultAction, leastAction, overrides } (id)}
      <div class={["rule row", { linked: id === route.entry }]} data-rule={id} {@attach id === route.entry && reveal}>
        <div class="grow">
          <h3>{title} <code class="muted">{id}</code></h3>
          <p class="muted small"><Message value={reason} /></p>
          {#if overrides.length}
            <p class="row wrap small overrides" data-overrides>
              {#each overrides as own (own.server)}
                <Badge tone="warn" icon="servers" label="{visible(own.server)} has its own setting: {nameOf(own.action)}" />
              {/each}
            </p>
          {/if}
        </div>
        {#if leastAction !== "allow"}<Badge icon="lock" label="Administrator: {nameOf(leastAction)}" />
        {:else if action !== defaultAction}<Badge label="Default: {nameOf(defaultAction)}" />{/if}
        <Segmented
          label={title}
          value={isMilder(action, leastAction) ? leastAction : action}
          options={OPTIONS.map((option) => ({ ...option, disabled: isMilder(option.value, leastAction) }))}
          onchange={(chosen) => draft.edit({ kind: "rule", id, action: chosen })}
        />
      </div>
    {/each}
  </Card>
  <Exceptions {exceptions} />
</Column>

<style>
  .rule {
    gap: 14px;
    padding: 9px 14px;
  }

  .overrides {
    gap: 4px;
    margin-top: 5px;
  }

  .linked {
    box-shadow: inset 3px 0 var(--accent);
  }

  h3 {
    font-weight: 500;
  }

  code {
    margin-left: 4px;
    font-size: 11px;
    font-weight: 400;
  }
</style>
