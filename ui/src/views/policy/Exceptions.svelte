<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Item from "../../components/Item.svelte";
  import { draft } from "../../lib/draft.svelte";
  import { list } from "../../lib/format";
  import type { ExceptionSetting } from "../../lib/generated/api";
  import { shortPath } from "../../lib/hosts.svelte";

  let { exceptions }: { exceptions: ExceptionSetting[] } = $props();

  const named = (name: string, noun: string) => (name && name !== "*" ? name : `any ${noun}`);

  function subject({ pattern, secretTo, byDigest }: ExceptionSetting): string {
    if (pattern) return pattern;
    if (secretTo) return "One secret";
    return byDigest ? "One exact call, too long or too secret to write down" : "*";
  }

  function scope({ rule, server, tool, targets, project, secretTo, note }: ExceptionSetting): string {
    const conditions = [
      `Passes ${rule} for ${named(tool, "tool")} on ${named(server, "server")}`,
      project && `in the project ${project}`,
      targets.length > 0 && `where it acts only on ${list(targets)}`,
      secretTo && (secretTo.length ? `for one secret, sent only to ${list(secretTo)}` : "for one secret"),
    ];
    return shortPath(`${conditions.filter(Boolean).join(", ")}. ${note}`);
  }
</script>

<Card title="Exceptions">
  {#each exceptions as exception, index (index)}
    <Item
      title={subject(exception)}
      hint={scope(exception)}
      problem={exception.problem ?? ""}
      mono={!!exception.pattern}
    >
      <Button single onclick={() => draft.edit(exception.removal)}>Remove</Button>
    </Item>
  {:else}
    <Item
      title="No exceptions"
      hint="“Always allow” on a prompt, or “Allow this” in Activity, adds one for that action alone."
    />
  {/each}
</Card>
