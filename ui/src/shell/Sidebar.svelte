<script lang="ts">
  import Icon from "../components/Icon.svelte";
  import type { IconName } from "../components/icons";
  import Switch from "../components/Switch.svelte";
  import { app } from "../lib/app.svelte";
  import { call } from "../lib/backend";
  import { draft } from "../lib/draft.svelte";
  import { capitalised } from "../lib/format";
  import { route, VIEWS, type View } from "../lib/route.svelte";
  import { lookOfStatus } from "../lib/words";

  const ICONS: Record<View, IconName> = {
    overview: "overview",
    sessions: "clock",
    activity: "activity",
    approvals: "bell",
    servers: "servers",
    policy: "policy",
    settings: "settings",
  };
  const look = $derived(lookOfStatus(app.status));
  const waiting = $derived(app.prompts.length + app.status.withheldTools);

  function step(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    const { previousElementSibling, nextElementSibling } = event.currentTarget;
    const next = { ArrowUp: previousElementSibling, ArrowDown: nextElementSibling }[event.key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    next.click();
  }
</script>

<aside aria-label="Sidebar">
  <p class="brand row"><img src="./favicon.svg" alt="" width="24" height="24" /><strong>Agent Firewall</strong></p>
  <nav class="grow" aria-label="Views">
    {#each VIEWS as view (view)}
      <a
        class="row"
        href="#/{view}"
        aria-current={route.view === view ? "page" : undefined}
        draggable="false"
        onkeydown={step}
      >
        <Icon name={ICONS[view]} tone={route.view === view ? "accent" : "plain"} />
        <span class="grow">{capitalised(view)}</span>
        {#if view === "approvals" && waiting}<span class="count numeric">
            {waiting}<span class="unseen"> waiting</span>
          </span>{/if}
        {#if view === "policy" && draft.dirty}<span class="dot" title="Unsaved changes">
            <span class="unseen">unsaved changes</span>
          </span>{/if}
      </a>
    {/each}
  </nav>
  <div class="state row">
    <Icon name={look.icon} tone={look.tone} />
    <span class="grow clip small" role="status">{look.label}</span>
    {#if route.view !== "overview"}
      <Switch
        label="Protection"
        checked={app.status.enabled}
        disabled={app.status.lock.forbidOff}
        onchange={(enabled) => app.setStatus(call("set_enabled", { enabled }))}
      />
    {/if}
  </div>
</aside>

<style>
  aside {
    display: flex;
    flex-direction: column;
    border-right: 1px solid var(--line);
    background: var(--sidebar);
  }

  .brand {
    gap: 6px;
    height: 50px;
    padding: 0 14px;
  }

  nav {
    padding: 2px 8px;
  }

  a {
    gap: 10px;
    height: 30px;
    margin-bottom: 2px;
    padding: 0 8px 0 10px;
    border-radius: var(--radius);
    color: inherit;
    cursor: default;
    text-decoration: none;
  }

  a:hover {
    background: var(--hover);
  }

  a[aria-current] {
    background: var(--pressed);
    font-weight: 500;
  }

  .count {
    min-width: 18px;
    padding: 0 5px;
    border-radius: 9px;
    background: var(--accent-fill);
    color: var(--on-fill);
    font-size: 11px;
    font-weight: 600;
    line-height: 18px;
    text-align: center;
  }

  .dot {
    width: 7px;
    height: 7px;
    margin-right: 5px;
    border-radius: 50%;
    background: var(--accent);
  }

  .state {
    gap: 6px;
    height: 44px;
    padding: 0 10px 0 14px;
    border-top: 1px solid var(--line);
    font-weight: 500;
  }
</style>
