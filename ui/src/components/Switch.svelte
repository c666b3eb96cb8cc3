<script lang="ts">
  import { attempt } from "../lib/toasts.svelte";

  interface Props {
    label: string;
    checked: boolean;
    disabled?: boolean;
    onchange: (checked: boolean) => unknown;
  }

  let { label, checked, disabled = false, onchange }: Props = $props();
</script>

<button
  type="button"
  role="switch"
  aria-checked={checked}
  aria-label={label}
  {disabled}
  onclick={() => attempt(() => onchange(!checked))}
></button>

<style>
  button {
    flex: none;
    width: 34px;
    height: 20px;
    padding: 2px;
    border-radius: 10px;
    background: var(--outline);
    transition: background 0.12s;
  }

  button::before {
    content: "";
    display: block;
    width: 16px;
    height: 16px;
    border-radius: 50%;
    background: var(--on-fill);
    box-shadow: var(--shadow);
    transition: translate 0.12s;
  }

  [aria-checked="true"] {
    background: var(--accent-fill);
  }

  [aria-checked="true"]::before {
    translate: 14px;
  }

  button:disabled {
    opacity: 0.45;
  }
</style>
