<!-- @component One line of a host's card: a name, its state, and details that open below it. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Badge from "../../components/Badge.svelte";
  import Icon from "../../components/Icon.svelte";
  import type { IconName } from "../../components/icons";
  import Message from "../../components/Message.svelte";
  import Text from "../../components/Text.svelte";
  import type { Look } from "../../lib/words";

  interface Props {
    icon: IconName;
    hint: string;
    /** A command or an address to show in place of the hint. */
    command?: string;
    look: Look;
    children: Snippet;
    badges: Snippet;
    /** A button that is shown without opening the row. */
    remedy?: Snippet;
    detail: Snippet;
  }

  let { icon, hint, command, look, children, badges, remedy, detail }: Props = $props();
  let open = $state(false);
</script>

<button type="button" class="row" aria-expanded={open} onclick={() => (open = !open)}>
  <Icon name={icon} tone="plain" />
  <span class="grow lines">
    <span class="row name">{@render children()}</span>
    {#if command}
      <span class={["muted small", { clip: !open }]}><Text value={command} /></span>
    {:else}
      <span class="muted small"><Message value={hint} /></span>
    {/if}
  </span>
  {@render badges()}
  <span class="status"><Badge {...look} bare /><Icon name={open ? "down" : "right"} size={14} tone="plain" /></span>
</button>
{#if remedy}<div class="below">{@render remedy()}</div>{/if}
{#if open}<div class="below">{@render detail()}</div>{/if}

<style>
  button {
    gap: 10px;
    width: 100%;
    min-height: 42px;
    padding: 7px 14px;
    border-radius: 9px;
    outline-offset: -2px;
  }

  button:hover .name {
    color: var(--accent);
  }

  .lines {
    display: grid;
  }

  .name {
    min-width: 0;
    font-weight: 500;
  }

  .status {
    display: flex;
    flex: none;
    align-items: center;
    justify-content: space-between;
    width: 150px;
    margin-left: 8px;
  }

  .below {
    padding: 2px 14px 12px 40px;
  }
</style>
