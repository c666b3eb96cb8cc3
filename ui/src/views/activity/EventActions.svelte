<!-- @component The changes to the policy that can be made from an event. -->
<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Text from "../../components/Text.svelte";
  import type { Event, EventOptions } from "../../lib/generated/api";
  import { review } from "../../lib/review.svelte";

  let { event, options }: { event: Event; options: EventOptions } = $props();
  const seq = $derived(event.seq);
</script>

{#if options.allow}
  <Button icon="check" onclick={() => review.edit("Allow this from now on", { kind: "allow_event", seq })}>
    {#if event.transport === "egress"}<span class="clip">
        Allow <Text value={event.uri ?? event.name ?? "this host"} />
      </span>{:else}Allow this…{/if}
  </Button>
{/if}
{#if options.stopMasking}
  <Button icon="eye" onclick={() => review.edit("Stop masking for this tool", { kind: "stop_masking", seq })}>
    Stop masking for this tool…
  </Button>
{/if}
{#if options.block}
  <Button icon="blocked" onclick={() => review.edit("Block this from now on", { kind: "block_event", seq })}>
    Block this…
  </Button>
{/if}
