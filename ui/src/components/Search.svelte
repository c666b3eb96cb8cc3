<!-- @component The view's search box. `/` focuses it; Escape clears it; the down arrow goes on to the results. -->
<script lang="ts">
  import Icon from "./Icon.svelte";

  let {
    label,
    value,
    onchange,
    onleave,
  }: { label: string; value: string; onchange: (value: string) => void; onleave?: () => void } = $props();

  function press(event: KeyboardEvent) {
    if (event.key === "Escape" && value) onchange("");
    else if (["Escape", "ArrowDown", "Enter"].includes(event.key)) onleave?.();
    else return;
    event.preventDefault();
  }
</script>

<span class="search">
  <Icon name="search" size={14} />
  <input
    type="search"
    aria-label={label}
    aria-keyshortcuts="/"
    placeholder="Search"
    spellcheck="false"
    {value}
    oninput={({ currentTarget }) => onchange(currentTarget.value)}
    onkeydown={press}
  />
  {#if !value}<kbd aria-hidden="true">/</kbd>{/if}
</span>

<style>
  .search {
    position: relative;
    display: flex;
    flex: 0 1 240px;
    align-items: center;
    min-width: 120px;
  }

  .search > :global(:not(input)) {
    position: absolute;
    color: var(--muted);
    pointer-events: none;
  }

  .search > :global(svg) {
    left: 8px;
  }

  .search input {
    width: 100%;
    padding-left: 27px;
  }

  input::-webkit-search-cancel-button {
    filter: grayscale(1);
  }

  kbd {
    right: 5px;
    width: 16px;
    border: 1px solid var(--line);
    border-radius: 4px;
    font: 11px / 14px var(--font);
    text-align: center;
  }
</style>
