<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title?: string;
    hint?: string;
    padded?: boolean;
    lead?: Snippet;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, hint, padded = false, lead, actions, children }: Props = $props();
</script>

<section>
  {#if title}
    <header class="row">
      {@render lead?.()}
      <div class="grow">
        <h2>{title}</h2>
        {#if hint}<p class="muted small">{hint}</p>{/if}
      </div>
      {@render actions?.()}
    </header>
  {/if}
  <div class={["body", { padded }]}>{@render children()}</div>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    min-width: 0;
  }

  header {
    min-height: var(--control);
    margin: 0 0 8px 2px;
  }

  .body {
    flex: 1;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--surface);
  }

  .body > :global(* + *) {
    border-top: 1px solid var(--line);
  }

  .padded {
    padding: 14px;
  }
</style>
