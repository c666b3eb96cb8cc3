<!-- @component Remote servers go through the app, so they need it to be running. -->
<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import { app } from "../../lib/app.svelte";
  import { desktop, inApp } from "../../lib/backend";
  import { count } from "../../lib/format";
  import { derive } from "../../lib/loader.svelte";

  const routed = $derived(app.status.coverage.routedServers);
  const startsAtLogin = derive(async () => (inApp ? desktop.startsAtLogin() : true));
</script>

{#if routed && startsAtLogin.value === false}
  <Banner>
    {count(routed, "remote server works", "remote servers work")} only while this app is running.
    {#snippet actions()}<Button onclick={() => desktop.setStartAtLogin(true).then(startsAtLogin.reload)}>
        Start at login
      </Button>{/snippet}
  </Banner>
{/if}
