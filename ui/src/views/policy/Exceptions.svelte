<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Item from "../../components/Item.svelte";
  import { draft } from "../../lib/draft.svelte";
  import type { ExceptionSetting } from "../../lib/generated/api";

  let { exceptions }: { exceptions: ExceptionSetting[] } = $props();

  function scope({ rule, server, tool, note }: ExceptionSetting): string {
    const named = (name: string, noun: string) => (name && name !== "*" ? name : `any ${noun}`);
    return `Passes ${rule} for ${named(tool, "tool")} on ${named(server, "server")}. ${note}`;
  }
</script>

<Card title="Exceptions">
  {#each exceptions as exception, index (index)}
    <Item title={exception.pattern || "*"} hint={scope(exception)} mono>
      <Button onclick={() => draft.edit(exception.removal)}>Remove</Button>
    </Item>
  {:else}
    <Item
      title="No exceptions"
      hint="“Always allow” on a prompt, or “Allow this” in Activity, adds one for that action alone."
    />
  {/each}
</Card>
