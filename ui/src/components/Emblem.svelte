<!-- @component An icon on a tinted tile, to lead a heading. -->
<script lang="ts">
  import Icon from "./Icon.svelte";
  import type { IconName, Tone } from "./icons";

  let { icon, tone = "plain", size = 44 }: { icon: IconName; tone?: Tone; size?: number } = $props();
</script>

<span data-tone={tone} style:width="{size}px" style:height="{size}px">
  <Icon name={icon} size={2 * Math.round(size * 0.29)} />
</span>

<style>
  span {
    display: grid;
    flex: none;
    place-items: center;
    border-radius: 28%;
    background: var(--tint);
    color: var(--ink);
  }

  [data-tone="plain"] {
    background: var(--hover);
  }
</style>
