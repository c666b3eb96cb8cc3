<!-- @component The first run: show the agents, protect them in one click, then prove that it works. -->
<script lang="ts">
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Emblem from "../../components/Emblem.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Text from "../../components/Text.svelte";
  import Toast from "../../components/Toast.svelte";
  import { app } from "../../lib/app.svelte";
  import { selfTest } from "../../lib/backend";
  import type { HostOutcome } from "../../lib/generated/api";
  import { apply, describeProblem, isPresent, preview, protect, report, unprotect } from "../../lib/hosts.svelte";
  import { Loader } from "../../lib/loader.svelte";
  import { toasts } from "../../lib/toasts.svelte";
  import Agents from "./Agents.svelte";
  import Proof from "./Proof.svelte";

  let outcome = $state.raw<HostOutcome>();
  const proof = new Loader(selfTest);
  const hosts = $derived(app.servers.value?.scan.hosts.filter(isPresent) ?? []);
  const covered = $derived(app.status.coverage.protectedHosts > 0);
  const failed = $derived(proof.error !== "" || proof.value?.blocked === false);

  const heading = $derived.by(() => {
    if (!outcome)
      return {
        icon: "shield",
        tone: "accent",
        title: "Put your AI agents behind a firewall",
        hint: "It checks what they do, stops what is dangerous, and asks when it is unsure.",
      } as const;
    if (!failed && !proof.value)
      return {
        icon: "shield",
        tone: "accent",
        title: "Checking that it works…",
        hint: "A harmless sample is on its way through the firewall.",
      } as const;
    if (failed || !covered)
      return {
        icon: "exposed",
        tone: "warn",
        title: "Your agents are not protected yet",
        hint: "What went wrong is shown below.",
      } as const;
    return {
      icon: "protected",
      tone: "good",
      title: "The firewall is in place",
      hint: "Restart each agent once, so that it starts its servers through the firewall.",
    } as const;
  });

  async function protectAll() {
    toasts.dismiss();
    proof.value = undefined;
    outcome = await apply(protect());
    void proof.reload();
  }

  async function undo() {
    const files = outcome?.changes.map(({ path }) => path) ?? [];
    report(await apply(unprotect({ files })));
    outcome = undefined;
  }

  const finish = () => app.changeSettings({ onboarded: true });
</script>

<main>
  <div class="sheet stack">
    <header aria-live="polite">
      {#if outcome}
        <Emblem icon={heading.icon} tone={heading.tone} size={56} />
      {:else}
        <img src="./favicon.svg" alt="" width="64" height="64" />
      {/if}
      <h1>{heading.title}</h1>
      <p class="muted">{heading.hint}</p>
    </header>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="middle stack" tabindex="0">
      {#if outcome}
        <Loaded from={proof} waiting="Trying the sample…">
          {#snippet children(result)}<Proof {result} />{/snippet}
        </Loaded>
        {#each outcome.errors as problem, index (index)}<Banner tone="warn">
            Left alone: <Text value={describeProblem(problem)} />
          </Banner>{/each}
      {/if}
      <Loaded from={app.servers} waiting="Looking for agents…"><Agents {hosts} /></Loaded>
    </div>
    <footer class="row">
      {#if outcome}
        {#if outcome.changes.length}<Button large icon="undo" onclick={undo}>Undo</Button>{/if}
        <span class="grow"></span>
        <Button large kind="primary" onclick={finish}>Done</Button>
      {:else if hosts.length}
        <Button large kind="quiet" onclick={finish}>Skip for now</Button>
        <span class="grow"></span>
        <Button large onclick={() => preview.open("Protect all MCP hosts", protect(), protectAll)}>
          Preview changes
        </Button>
        <Button large kind="primary" onclick={protectAll}>Protect all MCP hosts</Button>
      {:else if app.servers.value || app.servers.error}
        <span class="grow"></span>
        <Button large kind="primary" onclick={finish}>Continue</Button>
      {/if}
    </footer>
  </div>
  <Toast />
</main>

<style>
  main {
    display: flex;
    align-items: center;
    justify-content: center;
    height: 100%;
    padding: 24px;
  }

  .sheet {
    gap: 18px;
    width: 600px;
    max-height: 100%;
  }

  header {
    display: grid;
    justify-items: center;
    gap: 2px;
    text-align: center;
  }

  h1 {
    margin-top: 10px;
    font-size: var(--size-display);
    letter-spacing: -0.01em;
  }

  .middle {
    overflow: auto;
    border-radius: var(--radius-large);
  }
</style>
