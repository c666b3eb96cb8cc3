<script lang="ts">
  import { tick } from "svelte";
  import Banner from "../components/Banner.svelte";
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import Toast from "../components/Toast.svelte";
  import { app } from "../lib/app.svelte";
  import { message } from "../lib/format";
  import { route, type View } from "../lib/route.svelte";
  import Activity from "../views/activity/Activity.svelte";
  import Approvals from "../views/approvals/Approvals.svelte";
  import Overview from "../views/overview/Overview.svelte";
  import Policy from "../views/policy/Policy.svelte";
  import Servers from "../views/servers/Servers.svelte";
  import Sessions from "../views/sessions/Sessions.svelte";
  import Settings from "../views/settings/Settings.svelte";
  import Sidebar from "./Sidebar.svelte";

  const PAGES = {
    overview: Overview,
    sessions: Sessions,
    activity: Activity,
    approvals: Approvals,
    servers: Servers,
    policy: Policy,
    settings: Settings,
  };
  /** The views of the keys 1 to 7. A new view takes the next number, so that the others keep theirs. */
  const BY_NUMBER: View[] = ["overview", "activity", "approvals", "servers", "policy", "settings", "sessions"];
  const Current = $derived(PAGES[route.view]);

  async function shortcut(event: KeyboardEvent) {
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const [target] = event.composedPath();
    const typing =
      target instanceof HTMLElement &&
      (target.isContentEditable || target.matches("textarea, input:not([type=radio], [type=checkbox])"));
    const view = event.ctrlKey || event.metaKey || event.altKey ? BY_NUMBER[Number(event.key) - 1] : undefined;
    if (view) {
      event.preventDefault();
      route.go(view);
      document.querySelector<HTMLElement>(`nav a[href="#/${view}"]`)?.focus();
    } else if (event.key === "/" && !typing) {
      event.preventDefault();
      if (!document.querySelector("input[type=search]")) route.go("activity");
      await tick();
      document.querySelector<HTMLElement>("input[type=search]")?.focus();
    }
  }
</script>

<svelte:window onkeydown={shortcut} />

<div class="shell">
  <Sidebar />
  <main>
    {#if !app.connected}
      <div class="offline">
        <Banner tone="bad">
          The connection to Agent Firewall is lost, so this page may be out of date.
          {#snippet actions()}<Button onclick={() => location.reload()}>Reload</Button>{/snippet}
        </Banner>
      </div>
    {/if}
    {#key route.view}
      <svelte:boundary>
        <Current />
        {#snippet failed(error, reset)}
          <Empty icon="warning" tone="bad" title="This view could not be drawn" hint={message(error)}>
            <Button onclick={reset}>Try again</Button>
          </Empty>
        {/snippet}
      </svelte:boundary>
    {/key}
    <Toast />
  </main>
</div>

<style>
  .shell {
    display: grid;
    grid-template: minmax(0, 1fr) / clamp(168px, 14vw, 200px) minmax(0, 1fr);
    height: 100%;
  }

  main {
    position: relative;
    display: flex;
    flex-direction: column;
    overflow: hidden;
  }

  .offline {
    padding: 10px var(--gutter) 0;
  }
</style>
