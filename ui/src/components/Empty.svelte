<script lang="ts">
  import type { Snippet } from "svelte";
  import Emblem from "./Emblem.svelte";
  import type { IconName, Tone } from "./icons";
  import Message from "./Message.svelte";

  let {
    icon,
    tone,
    title,
    hint,
    children,
  }: { icon?: IconName; tone?: Tone; title: string; hint: string; children?: Snippet } = $props();
</script>

<div class="empty">
  {#if icon}<span class="emblem"><Emblem {icon} {tone} /></span>{/if}
  <p><strong>{title}</strong></p>
  <p class="muted hint"><Message value={hint} /></p>
  {#if children}<div class="row actions">{@render children()}</div>{/if}
</div>

<style>
  .empty {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: 3px;
    height: 100%;
    padding: 24px;
    text-align: center;
  }

  .emblem {
    margin-bottom: 10px;
  }

  .hint {
    max-width: 400px;
    text-wrap: balance;
  }

  .actions {
    margin-top: 12px;
  }
</style>
