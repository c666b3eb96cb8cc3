<!-- @component The secrets in a result, by name or kind: those kept from the model, and those that reached it. -->
<script lang="ts">
  import { list } from "../lib/format";
  import Banner from "./Banner.svelte";
  import Icon from "./Icon.svelte";
  import Text from "./Text.svelte";

  let { masked = [], exposed = [] }: { masked?: string[]; exposed?: string[] } = $props();
</script>

{#if masked.length}
  <p class="row small" data-masked>
    <Icon name="lock" tone="accent" size={14} />
    <span class="grow"><strong>Kept from the model:</strong> <Text value={list([...new Set(masked)])} /></span>
  </p>
{/if}
{#if exposed.length}
  <Banner tone="warn">
    <strong>Rotate <Text value={list([...new Set(exposed)])} />.</strong>
    This agent does not let its results be masked, so the model has seen the value.
  </Banner>
{/if}
