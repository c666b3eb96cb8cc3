<!-- @component A button that stays busy while its action runs, and reports the action's failure. -->
<script lang="ts">
  import type { HTMLButtonAttributes } from "svelte/elements";
  import { attempt } from "../lib/toasts.svelte";
  import Icon from "./Icon.svelte";
  import type { IconName } from "./icons";

  interface Props extends Omit<HTMLButtonAttributes, "onclick"> {
    kind?: "normal" | "primary" | "danger" | "quiet";
    icon?: IconName;
    /** The name of a button that shows only an icon. */
    label?: string;
    large?: boolean;
    /** Ignores the rest of a double click, for a button whose action moves another one under the pointer. */
    single?: boolean;
    onclick?: () => unknown;
  }

  let { kind = "normal", icon, label, large = false, single = false, onclick, children, ...rest }: Props = $props();
  let busy = $state(false);

  async function run({ detail: clicks }: MouseEvent) {
    if (busy || !onclick || (single && clicks > 1)) return;
    busy = true;
    await attempt(onclick);
    busy = false;
  }
</script>

<button
  type="button"
  class={[kind, { large, bare: !children }]}
  aria-label={label}
  title={label}
  aria-busy={busy}
  onclick={run}
  {...rest}
>
  {#if icon}<Icon name={icon} size={14} />{/if}{@render children?.()}
</button>

<style>
  button {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 5px;
    max-width: 100%;
    height: var(--control);
    padding: 0 10px;
    border: 1px solid transparent;
    border-radius: var(--radius);
    font-weight: 500;
    white-space: nowrap;
  }

  .large {
    height: 32px;
    padding: 0 14px;
  }

  .bare {
    width: var(--control);
    padding: 0;
  }

  .normal {
    border-color: var(--line-strong);
    background-color: var(--raised);
    box-shadow: var(--shadow);
  }

  .primary,
  .danger {
    background-color: var(--accent-fill);
    color: var(--on-fill);
    box-shadow: var(--shadow);
  }

  .danger {
    background-color: var(--bad-fill);
  }

  .quiet {
    color: var(--muted);
  }

  button:enabled:hover {
    background-image: linear-gradient(var(--hover), var(--hover));
  }

  button:enabled:active {
    background-image: linear-gradient(var(--pressed), var(--pressed));
  }

  button:disabled,
  [aria-disabled="true"] {
    opacity: 0.45;
  }

  [aria-busy="true"] {
    opacity: 0.6;
    cursor: progress;
    transition: opacity 0.1s 0.2s;
  }
</style>
