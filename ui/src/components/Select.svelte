<script lang="ts" generics="T extends string">
  import { attempt } from "../lib/toasts.svelte";
  import { visible } from "../lib/visible";
  import Icon from "./Icon.svelte";

  interface Props {
    label: string;
    value: T;
    options: readonly { value: T; label: string }[];
    /** Draws attention to a filter that is set. */
    active?: boolean;
    onchange: (value: T) => unknown;
  }

  let { label, value, options, active = false, onchange }: Props = $props();
  const chosen = $derived(options.find((option) => option.value === value)?.label ?? value);
</script>

<!-- The native control lies invisibly on top, so that ours is only as wide as the chosen option. -->
<span class={["select", { active }]}>
  <span class="clip" aria-hidden="true">{visible(chosen)}</span>
  <Icon name="down" size={14} />
  <select
    aria-label={label}
    {value}
    onchange={({ currentTarget }) => attempt(() => onchange(currentTarget.value as T))}
  >
    {#each options as option (option.value)}
      <option value={option.value}>{visible(option.label)}</option>
    {/each}
  </select>
</span>

<style>
  .select {
    position: relative;
    display: inline-flex;
    align-items: center;
    gap: 3px;
    min-width: 56px;
    max-width: 240px;
    height: var(--control);
    padding: 0 5px 0 9px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius);
    background: var(--raised);
    box-shadow: var(--shadow);
  }

  .active {
    border-color: color-mix(in srgb, var(--accent) 45%, transparent);
    background: var(--accent-tint);
    color: var(--accent);
  }

  .select:has(:focus-visible) {
    outline: 2px solid var(--accent);
    outline-offset: 1px;
  }

  .select select {
    position: absolute;
    inset: -1px;
    width: calc(100% + 2px);
    color: var(--text);
    opacity: 0;
  }
</style>
