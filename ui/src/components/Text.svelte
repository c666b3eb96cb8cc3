<!-- @component Text from an agent, a server or a file. It is never markup, and it hides nothing. -->
<script lang="ts">
  import { hidesSomething, pieces } from "../lib/visible";

  let { value }: { value: string } = $props();
  const parts = $derived(hidesSomething(value) ? pieces(value) : undefined);
</script>

<bdi dir="ltr">
  {#if !parts}{value}{:else}{#each parts as piece, index (index)}{#if piece.hidden}<span
          class="hidden-character"
          title="An invisible character"
        >
          {piece.text}
        </span>{:else}{piece.text}{/if}{/each}{/if}
</bdi>

<style>
  bdi {
    overflow-wrap: anywhere;
  }

  .hidden-character {
    margin: 0 1px;
    padding: 0 3px;
    border: 1px dashed var(--warn);
    border-radius: 3px;
    background: var(--warn-tint);
    color: var(--warn);
    font: 10px var(--mono);
    white-space: nowrap;
  }
</style>
