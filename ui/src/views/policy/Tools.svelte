<script module lang="ts">
  // A file that an editor saves in place is empty for a moment, which closes this view. The choice outlives that.
  const choice = $state<{ server?: string | number }>({});
</script>

<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Empty from "../../components/Empty.svelte";
  import Item from "../../components/Item.svelte";
  import Picker from "../../components/Picker.svelte";
  import Search from "../../components/Search.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Text from "../../components/Text.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import { count } from "../../lib/format";
  import type { Action, ServerTools, ToolSetting } from "../../lib/generated/api";
  import { review } from "../../lib/review.svelte";
  import { route } from "../../lib/route.svelte";
  import { visible } from "../../lib/visible";
  import { ACTIONS } from "../../lib/words";

  let { servers }: { servers: ServerTools[] } = $props();

  const MANY_TOOLS = 8;
  const OPTIONS = (["allow", "ask", "block"] as const).map((value) => ({ value, ...ACTIONS[value] }));
  const BY_KIND: Partial<Record<Action, string>> = { block: "Blocked by its kind", ask: "Asked about by its kind" };
  const sorted = $derived(servers.toSorted((a, b) => Number(!a.tools.length) - Number(!b.tools.length)));

  let search = $state("");
  const matching = (tools: ToolSetting[]) =>
    tools.filter(({ name }) => tools.length <= MANY_TOOLS || name.toLowerCase().includes(search.trim().toLowerCase()));

  function describe({ server, tools }: ServerTools) {
    const limited = tools.filter(({ action, byKind }) => action !== "allow" || BY_KIND[byKind]).length;
    return {
      title: server,
      hint: tools.length ? count(tools.length, "tool") + (limited ? `, ${limited} limited` : "") : "No tools seen yet",
    };
  }

  /** It builds on the draft, so it keeps the draft's base. */
  async function learn(server: string) {
    const { yaml, base } = draft;
    await review.propose(
      `Allow ${server} only what it has used`,
      call("learn", { server, yaml }).then((proposal) => ({ ...proposal, base, fromDraft: true })),
    );
  }
</script>

{#if servers.length}
  <Picker label="Servers" entries={sorted} keyOf={({ server }) => server} bind:key={choice.server} {describe}>
    {#snippet children({ server, tools })}
      <div class="row">
        <div class="grow">
          <h2><Text value={server} /></h2>
          <p class="muted small">The rules still judge the arguments of an allowed tool, and what kind of call it is.</p>
        </div>
        <Button icon="eye" title="Proposes allowing only what this server was seen doing" onclick={() => learn(server)}>
          Learn from activity…
        </Button>
      </div>
      {#if tools.length > MANY_TOOLS}
        <div class="row"><Search label="Search tools" value={search} onchange={(typed) => (search = typed)} /></div>
      {/if}
      {#if tools.length}
        <Card>
          {#each matching(tools) as { name, description, action, byKind } (name)}
            <div class="tool row" data-tool={visible(name)}>
              <div class="grow">
                <p class="mono"><Text value={name} /></p>
                <p class="muted small clip"><Text value={description.slice(0, 200)} /></p>
              </div>
              {#if action !== "block" && byKind !== action && BY_KIND[byKind]}
                <span title="Set under “kinds” in the YAML"><Badge {...ACTIONS[byKind]} label={BY_KIND[byKind]} /></span>
              {/if}
              <Segmented
                label={visible(name)}
                value={action}
                options={OPTIONS}
                onchange={(chosen) => draft.edit({ kind: "tool", server, tool: name, action: chosen })}
              />
            </div>
          {:else}
            <Item title="No tool has that in its name." />
          {/each}
        </Card>
      {:else}
        <Empty
          icon="servers"
          title="No tools seen yet"
          hint="They show here once the server is protected and its agent has started it."
        />
      {/if}
    {/snippet}
  </Picker>
{:else}
  <Empty
    icon="servers"
    title="No servers yet"
    hint="Once a server is protected and its agent has started it, you can allow, ask about or block each of its tools here."
  >
    <Button onclick={() => route.go("servers")}>Open Servers</Button>
  </Empty>
{/if}

<style>
  .tool {
    gap: 14px;
    padding: 7px 12px;
  }
</style>
