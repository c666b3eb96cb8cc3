<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Emblem from "../../components/Emblem.svelte";
  import Icon from "../../components/Icon.svelte";
  import Menu from "../../components/Menu.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Switch from "../../components/Switch.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { nowInSeconds } from "../../lib/clock";
  import { capitalised, countdown } from "../../lib/format";
  import type { Mode } from "../../lib/generated/api";
  import { route } from "../../lib/route.svelte";
  import { lockedSwitches, lookOfStatus, MODES } from "../../lib/words";

  const status = $derived(app.status);
  const look = $derived(lookOfStatus(status));
  const locked = $derived(lockedSwitches(status.lock));
  const ALL_MODES = Object.keys(MODES) as Mode[];
  const modes = $derived(
    ALL_MODES.map((value, index) => ({
      value,
      label: capitalised(value),
      disabled:
        (value === "contain" && status.containUnavailable !== null) ||
        index < ALL_MODES.indexOf(status.lock.leastMode ?? "observe"),
    })),
  );
  /** The mode would enforce, but the policy or a flag keeps it from blocking anything. */
  const isIdle = $derived(status.state === "observing" && status.mode !== "observe");
  const pause = (minutes: number) => app.setStatus(call("pause", { minutes }));
</script>

<Card>
  <div class="hero row">
    <Emblem icon={look.icon} tone={look.tone} size={48} />
    <div class="grow">
      <h2>{look.headline}</h2>
      <p class="muted" data-sentence>{capitalised(status.sentence.replace(`${look.headline}: `, ""))}</p>
    </div>
    {#if status.pausedUntil}
      <Button icon="play" onclick={() => pause(0)}>
        Resume <span class="muted numeric">{countdown(Date.parse(status.pausedUntil) - nowInSeconds())}</span>
      </Button>
    {:else if status.state === "unprotected"}
      <Button kind="primary" onclick={() => route.go("servers")}>Protect your agents</Button>
    {:else if status.enabled && !status.lock.forbidPause}
      <Menu
        label="Pause"
        icon="pause"
        items={[
          { label: "For 5 minutes", run: () => pause(5) },
          { label: "For 60 minutes", run: () => pause(60) },
        ]}
      />
    {/if}
    <Switch
      label="Protection"
      checked={status.enabled}
      disabled={status.lock.forbidOff}
      onchange={(enabled) => app.setStatus(call("set_enabled", { enabled }))}
    />
  </div>
  <div class="mode row">
    <Segmented
      label="Mode"
      name="mode"
      value={status.mode}
      options={modes}
      onchange={(mode) => app.setStatus(call("set_mode", { mode }))}
    />
    <p class="muted small grow">
      {isIdle ? "Nothing is blocked or held at present. What the rules find is logged." : MODES[status.mode]}
      {#if status.containUnavailable}Contain is unavailable here: {status.containUnavailable}{/if}
    </p>
  </div>
  {#if locked}
    <p class="mode row muted small" data-locked>
      <Icon name="lock" size={14} /><span class="grow">{locked}</span><a href="#/policy/team">Show their policy</a>
    </p>
  {/if}
</Card>

<style>
  .hero {
    gap: 14px;
    padding: 14px 16px 14px 14px;
  }

  h2 {
    font-size: var(--size-display);
    letter-spacing: -0.01em;
    line-height: 1.3;
  }

  .mode {
    gap: 12px;
    padding: 9px 14px;
  }
</style>
