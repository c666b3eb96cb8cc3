<script lang="ts" module>
  export interface MenuItem {
    label: string;
    run: () => unknown;
    disabled?: boolean;
    /** Draws a line above the item. */
    divided?: boolean;
  }
</script>

<script lang="ts">
  import { attempt } from "../lib/toasts.svelte";
  import Button from "./Button.svelte";
  import Icon from "./Icon.svelte";
  import type { IconName } from "./icons";
  import Text from "./Text.svelte";

  /** `compact` shows only the icon. */
  let {
    label,
    icon = "more",
    compact = false,
    items,
  }: { label: string; icon?: IconName; compact?: boolean; items: MenuItem[] } = $props();
  let open = $state(false);
  let anchor: HTMLElement;

  const choices = () => [...anchor.querySelectorAll<HTMLElement>("[role=menuitem]:enabled")];

  function place(menu: HTMLElement) {
    const box = anchor.getBoundingClientRect();
    const fitsBelow = box.bottom + menu.offsetHeight + 12 < innerHeight;
    menu.style.right = `${innerWidth - box.right}px`;
    menu.style.top = `${Math.max(8, fitsBelow ? box.bottom + 4 : box.top - menu.offsetHeight - 4)}px`;
    (choices()[0] ?? menu).focus();
  }

  function close() {
    open = false;
    anchor.querySelector("button")?.focus();
  }

  function navigate(event: KeyboardEvent) {
    if (event.key === "Escape" || event.key === "Tab") {
      close();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const all = choices();
      const at = all.findIndex((choice) => choice === document.activeElement);
      all.at((at + (event.key === "ArrowDown" ? 1 : -1)) % all.length)?.focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  function choose(item: MenuItem) {
    close();
    void attempt(item.run);
  }

  function closeIfOutside({ target }: Event) {
    if (open && !(target instanceof Node && anchor.contains(target))) open = false;
  }
</script>

<svelte:window onpointerdown={closeIfOutside} onscrollcapture={closeIfOutside} />

<span class="anchor" bind:this={anchor}>
  {#if compact}
    <Button kind="quiet" {icon} {label} aria-haspopup="menu" aria-expanded={open} onclick={() => (open = !open)} />
  {:else}
    <Button {icon} aria-haspopup="menu" aria-expanded={open} onclick={() => (open = !open)}>
      {label}<Icon name="down" size={12} />
    </Button>
  {/if}
  {#if open}
    <div role="menu" tabindex="-1" aria-label={label} onkeydown={navigate} {@attach place}>
      {#each items as item, index (index)}
        {#if item.divided && index}<hr />{/if}
        <button
          type="button"
          role="menuitem"
          class="clip"
          disabled={item.disabled}
          onclick={() => choose(item)}
          onpointerenter={({ currentTarget }) => currentTarget.focus()}
        >
          <Text value={item.label} />
        </button>
      {/each}
    </div>
  {/if}
</span>

<style>
  .anchor {
    display: inline-flex;
    flex: none;
  }

  div {
    position: fixed;
    z-index: 20;
    min-width: 170px;
    max-width: 340px;
    max-height: calc(100vh - 16px);
    padding: 4px;
    overflow: auto;
    border-radius: 8px;
    background: var(--surface);
    box-shadow: var(--shadow-large);
  }

  button {
    display: block;
    width: 100%;
    padding: 4px 10px;
    border-radius: 5px;
  }

  button:focus {
    outline: none;
    background: var(--accent-fill);
    color: var(--on-fill);
  }

  button:disabled {
    opacity: 0.45;
  }

  hr {
    margin: 4px 10px;
    border: 0;
    border-top: 1px solid var(--line);
  }
</style>
