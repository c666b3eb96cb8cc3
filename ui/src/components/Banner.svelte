<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon from "./Icon.svelte";
  import type { IconName, Tone } from "./icons";

  let {
    tone = "accent",
    icon,
    children,
    actions,
  }: { tone?: Tone; icon?: IconName; children: Snippet; actions?: Snippet } = $props();
  const alarming = $derived(tone === "bad" || tone === "warn");
</script>

<div class="banner" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
  <Icon name={icon ?? (alarming ? "warning" : "info")} {tone} />
  <div class="grow">{@render children()}</div>
  {@render actions?.()}
</div>

<style>
  .banner {
    display: flex;
    flex: none;
    align-items: center;
    gap: 9px;
    min-height: 40px;
    padding: 7px 8px 7px 12px;
    border-radius: 8px;
    background: var(--tint);
    box-shadow: inset 0 0 0 1px color-mix(in srgb, var(--ink) 18%, transparent);
  }
</style>
