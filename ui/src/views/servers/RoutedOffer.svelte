<!-- @component Remote servers that an earlier release protected go through the app's port. -->
<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import { count } from "../../lib/format";
  import type { HostScan } from "../../lib/generated/api";
  import { preview, protect, serversOf } from "../../lib/hosts.svelte";

  let { scan }: { scan: HostScan } = $props();

  const routed = $derived(scan.hosts.flatMap(serversOf).filter(({ route, disabled }) => route && !disabled));
  const update = () => preview.open("Protect without the app", protect({ servers: routed.map(({ id }) => id) }));
</script>

{#if routed.length}
  <Banner>
    {count(routed.length, "remote server works", "remote servers work")} only while this app is running. That is no
    longer needed.
    {#snippet actions()}<Button onclick={update}>Protect again…</Button>{/snippet}
  </Banner>
{/if}
