<script lang="ts">
  import { ICONS, type IconName, type Tone } from "./icons";

  let { name, size = 16, tone }: { name: IconName; size?: number; tone?: Tone } = $props();
</script>

<svg
  viewBox="0 0 16 16"
  width={size}
  height={size}
  data-tone={tone}
  class={{ spin: name === "spinner" }}
  stroke-width={size > 20 ? 1.1 : 1.35}
  aria-hidden="true"
>
  <path d={ICONS[name]} />
</svg>

<style>
  svg {
    display: block;
    flex: none;
    fill: none;
    stroke: currentcolor;
    stroke-linecap: round;
    stroke-linejoin: round;
  }

  [data-tone] {
    color: var(--ink);
  }

  .spin {
    animation: spin 0.9s linear infinite;
  }

  @keyframes spin {
    to {
      rotate: 360deg;
    }
  }
</style>
