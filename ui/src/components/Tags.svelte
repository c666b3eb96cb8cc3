<!-- @component A short list of values to add to and remove from. -->
<script lang="ts">
  import { attempt } from "../lib/toasts.svelte";
  import { visible } from "../lib/visible";
  import Icon from "./Icon.svelte";
  import Text from "./Text.svelte";

  let {
    label,
    placeholder,
    values,
    onchange,
  }: { label: string; placeholder: string; values: string[]; onchange: (values: string[]) => unknown } = $props();
  let typed = $state("");

  async function add() {
    const value = typed.trim();
    typed = "";
    if (value && !values.includes(value)) await attempt(() => onchange([...values, value]));
  }
</script>

<div class="row wrap tags">
  {#each values as value, index (index)}
    <span class="tag row mono">
      <span class="clip"><Text {value} /></span>
      <button
        type="button"
        aria-label="Remove {visible(value)}"
        onclick={({ detail: clicks }) => clicks < 2 && attempt(() => onchange(values.toSpliced(index, 1)))}
      >
        <Icon name="close" size={12} />
      </button>
    </span>
  {/each}
  <input
    class="grow"
    aria-label={label}
    {placeholder}
    spellcheck="false"
    bind:value={typed}
    onblur={add}
    onkeydown={({ key }) => key === "Enter" && add()}
  />
</div>

<style>
  .tags {
    gap: 6px;
  }

  .tag {
    gap: 0;
    height: var(--control);
    padding-left: 8px;
    border-radius: var(--radius);
    background: var(--accent-tint);
  }

  button {
    padding: 6px;
    border-radius: var(--radius);
    color: var(--muted);
  }

  .tags input {
    flex-basis: 200px;
  }
</style>
