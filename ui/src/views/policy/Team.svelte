<!-- @component The policies that are judged beside the user's own. -->
<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Code from "../../components/Code.svelte";
  import Column from "../../components/Column.svelte";
  import type { Tone } from "../../components/icons";
  import Item from "../../components/Item.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import type { ProjectPolicy, ProjectState } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";
  import { lockedSwitches } from "../../lib/words";
  import TrustDialog from "./TrustDialog.svelte";

  const STATES: Record<ProjectState, { label: string; tone: Tone; hint: string }> = {
    tightens: { label: "In force", tone: "good", hint: "It only tightens, so it needs no trust." },
    trusted: { label: "Trusted", tone: "good", hint: "All of it applies, until the file changes." },
    untrusted: { label: "Not trusted", tone: "warn", hint: "What it tightens applies. What it loosens waits for you." },
    changed: { label: "Changed", tone: "warn", hint: "What it tightens applies. What it loosens waits for you again." },
    broken: { label: "Broken", tone: "bad", hint: "It loosens nothing until it is repaired." },
  };

  const team = derive(() => call("team_policies"));
  $effect(() => app.onNotice(["status", "policy"], team.reload));
  let shown = $state.raw<ProjectPolicy>();

  /** The file may have changed since the list was loaded. */
  async function show({ folder }: ProjectPolicy) {
    await team.reload();
    shown = team.value?.projects.find((project) => project.folder === folder);
  }
</script>

<Loaded from={team}>
  {#snippet children({ administrator, administratorFile, projects })}
    <Column>
      <Card
        title="Administrator"
        hint="Each policy is judged by itself, and the strictest decides. Nothing of yours lifts this one."
      >
        {#if administrator}
          <Item
            icon="lock"
            tone={administrator.error ? "bad" : "plain"}
            title={administratorFile}
            hint={administrator.error ? "Every call is blocked until it is repaired." : lockedSwitches(administrator.lock)}
            problem={administrator.error ?? undefined}
            mono
          />
          {#if administrator.yaml.trim()}<div class="text"><Code before={administrator.yaml.trimEnd()} /></div>{/if}
        {:else}
          <Item title="This computer has no administrator's policy." hint="It would be at {administratorFile}" />
        {/if}
      </Card>
      <Card title="Projects" hint="A project's .agent-firewall.yaml applies to the agents that work there.">
        {#each projects as project (project.folder)}
          {const { label, tone, hint } = $derived(STATES[project.state])}
          <Item
            icon="folder"
            title={shortPath(project.folder)}
            {hint}
            problem={project.error ? shortPath(project.error) : undefined}
            mono
          >
            <Badge {label} {tone} />
            {#if !project.error}
              <Button onclick={() => show(project)}>{tone === "warn" ? "Review…" : "Show…"}</Button>
            {/if}
          </Item>
        {:else}
          <Item title="No agent has worked in a project with a policy of its own yet." />
        {/each}
      </Card>
    </Column>
  {/snippet}
</Loaded>
{#if shown}<TrustDialog project={shown} onclose={() => ((shown = undefined), void team.reload())} />{/if}

<style>
  .text {
    padding: 12px 16px 16px;
  }
</style>
