<script lang="ts">
  import Icon from "../../components/Icon.svelte";
  import Message from "../../components/Message.svelte";
  import type Editor from "../../editor/Editor.svelte";
  import type { Problem } from "../../editor/Editor.svelte";
  import { draft } from "../../lib/draft.svelte";
  import { capitalised } from "../../lib/format";
  import type { PolicyCheck, PolicyOutline } from "../../lib/generated/api";

  let { check, outline }: { check?: PolicyCheck; outline?: PolicyOutline } = $props();
  let editor = $state<Editor>();

  const problems: Problem[] = $derived([
    ...(check?.error ? [{ severity: "error" as const, ...check.error }] : []),
    ...(check?.warnings ?? []).map((warning) => ({ severity: "warning" as const, ...warning })),
  ]);
  const vocabulary = $derived({
    rules: outline?.rules ?? [],
    servers: (outline?.servers ?? []).map(({ server, tools }) => ({
      name: server,
      tools: tools.map(({ name }) => name),
    })),
  });

  $effect(() => {
    if (!editor || draft.wantedLine === undefined) return;
    editor.jump(draft.wantedLine, 1);
    draft.wantedLine = undefined;
  });
</script>

<!-- CodeMirror is most of our code, so it loads only when it is needed. -->
{#await import("../../editor/Editor.svelte")}
  <div class="grow" data-loading></div>
{:then { default: Loaded }}
  <Loaded bind:this={editor} text={draft.yaml} {problems} {vocabulary} onchange={(yaml) => draft.set(yaml)} />
{/await}
{#if problems.length}
  <ul aria-label="Problems">
    {#each problems as { severity, message, line, column }, index (index)}
      <li>
        <button type="button" class="row small" data-severity={severity} onclick={() => editor?.jump(line, column)}>
          <Icon
            name={severity === "error" ? "blocked" : "warning"}
            size={14}
            tone={severity === "error" ? "bad" : "warn"}
          />
          <span class="unseen">{severity}</span>
          <span class="grow"><Message value={capitalised(message)} /></span>
          <span class="muted numeric">Line {line}, column {column}</span>
        </button>
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    flex: none;
    max-height: 104px;
    padding: 3px 0;
    overflow: auto;
    border-top: 1px solid var(--line);
  }

  button {
    position: relative;
    width: 100%;
    padding: 4px var(--gutter);
    outline-offset: -2px;
  }

  button:hover {
    background: var(--hover);
  }
</style>
