<!-- @component A choice of one. It shows only what `value` says, so a change that fails snaps back. -->
<script lang="ts" generics="T extends string">
  import { attempt } from "../lib/toasts.svelte";
  import type { Tone } from "./icons";

  interface Props {
    label: string;
    name?: string;
    value: T | undefined;
    options: readonly { value: T; label: string; tone?: Tone; disabled?: boolean }[];
    disabled?: boolean;
    onchange: (value: T) => unknown;
  }

  const id = $props.id();
  let { label, name = id, value, options, disabled = false, onchange }: Props = $props();
  let shown = $derived(value);

  async function choose(choice: T) {
    shown = choice;
    await attempt(() => onchange(choice));
    shown = value;
  }
</script>

<div role="radiogroup" aria-label={label}>
  {#each options as option (option.value)}
    <label data-tone={option.tone} class={{ chosen: option.value === shown }}>
      <input
        type="radio"
        {name}
        value={option.value}
        checked={option.value === shown}
        disabled={disabled || option.disabled}
        onchange={() => choose(option.value)}
      />
      {option.label}
    </label>
  {/each}
</div>

<style>
  div {
    display: inline-flex;
    flex: none;
    height: var(--control);
    padding: 2px;
    border-radius: 7px;
    background: var(--sunken);
    box-shadow: inset 0 0 0 1px var(--line);
  }

  label {
    position: relative;
    display: grid;
    place-items: center;
    padding: 0 10px;
    border-radius: 5px;
    color: var(--muted);
    font-size: var(--size-small);
    font-weight: 500;
    white-space: nowrap;
  }

  input {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    margin: 0;
    border-radius: inherit;
    appearance: none;
  }

  label:hover {
    color: var(--text);
  }

  label.chosen {
    background: var(--raised);
    color: var(--text);
    box-shadow:
      0 0 0 1px var(--line-strong),
      var(--shadow);
  }

  label.chosen[data-tone] {
    background: var(--tint);
    color: var(--ink);
    box-shadow: 0 0 0 1px color-mix(in srgb, var(--ink) 40%, transparent);
  }

  label:not(.chosen):has(:disabled) {
    opacity: 0.45;
  }
</style>
