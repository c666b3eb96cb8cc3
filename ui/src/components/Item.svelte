<!-- @component One row of a card: what it is on the left, its controls on the right. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { sentence } from "../lib/format";
  import Icon from "./Icon.svelte";
  import type { IconName, Tone } from "./icons";
  import Message from "./Message.svelte";
  import Text from "./Text.svelte";

  interface Props {
    title: string;
    hint?: string;
    problem?: string;
    icon?: IconName;
    tone?: Tone;
    mono?: boolean;
    lead?: Snippet;
    children?: Snippet;
  }

  let { title, hint, problem, icon, tone = "plain", mono = false, lead, children }: Props = $props();
</script>

<div class="item row wrap">
  {#if icon}<Icon name={icon} {tone} />{/if}{@render lead?.()}
  <div class="grow">
    <p class={{ mono }}><Text value={title} /></p>
    {#if hint}<p class="muted small"><Message value={hint} /></p>{/if}
  </div>
  {@render children?.()}
  {#if problem}<p class={["problem small", { indented: icon }]}><Message value={sentence(problem)} /></p>{/if}
</div>

<style>
  .item {
    gap: 2px 10px;
    min-height: 42px;
    padding: 8px 14px;
  }

  .problem {
    width: 100%;
    color: var(--bad);
  }

  .indented {
    padding-left: 26px;
  }
</style>
