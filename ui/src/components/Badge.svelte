<script lang="ts">
  import Icon from "./Icon.svelte";
  import type { IconName, Tone } from "./icons";

  let {
    label,
    tone = "plain",
    icon,
    bare = false,
  }: { label: string; tone?: Tone; icon?: IconName; bare?: boolean } = $props();
</script>

<span data-tone={tone} class={{ filled: !bare }}>
  {#if icon}<Icon name={icon} size={bare ? 14 : 12} />{/if}{label}
</span>

<style>
  span {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 5px;
    color: var(--ink);
    font-size: var(--size-small);
    font-weight: 500;
    white-space: nowrap;
  }

  .filled {
    gap: 4px;
    height: 20px;
    padding: 0 7px;
    border-radius: 10px;
    background: var(--tint);
  }
</style>
