<!-- @component One row of a card: what it is on the left, its controls on the right. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Icon from "./Icon.svelte";
  import type { IconName, Tone } from "./icons";
  import Text from "./Text.svelte";

  interface Props {
    title: string;
    hint?: string;
    problem?: string;
    icon?: IconName;
    tone?: Tone;
    mono?: boolean;
    children?: Snippet;
  }

  let { title, hint, problem, icon, tone = "plain", mono = false, children }: Props = $props();
</script>

<div class="item row">
  {#if icon}<Icon name={icon} {tone} />{/if}
  <div class="grow">
    <p class={{ mono }}><Text value={title} /></p>
    {#if hint}<p class="muted small"><Text value={hint} /></p>{/if}
    {#if problem}<p class="problem small"><Text value={problem} /></p>{/if}
  </div>
  {@render children?.()}
</div>

<style>
  .item {
    gap: 10px;
    min-height: 42px;
    padding: 8px 14px;
  }

  .problem {
    color: var(--bad);
  }
</style>
