<!-- @component Says why some controls are disabled, in a dashboard that may not change the policy. -->
<script lang="ts">
  import { app } from "../lib/app.svelte";
  import Banner from "./Banner.svelte";

  let { what }: { what: string } = $props();
</script>

{#if !app.about.policyWritable}
  <Banner icon="lock">{what} needs this dashboard to be started with <code>--policy-write</code>.</Banner>
{/if}
