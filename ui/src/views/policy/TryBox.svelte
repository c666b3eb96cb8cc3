<!-- @component Judges a command, a call or a result under the draft as it is typed. Nothing is run. -->
<script lang="ts">
  import Button from "../../components/Button.svelte";
  import Message from "../../components/Message.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Select from "../../components/Select.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { draft } from "../../lib/draft.svelte";
  import type { ServerTools, Trial } from "../../lib/generated/api";
  import { derive } from "../../lib/loader.svelte";
  import { visible } from "../../lib/visible";
  import VerdictLine from "./VerdictLine.svelte";

  let { servers, onclose }: { servers: ServerTools[]; onclose: () => void } = $props();

  const KINDS = [
    { value: "command", label: "Command" },
    { value: "call", label: "Tool call" },
    { value: "result", label: "Result" },
  ] as const;
  const PLACEHOLDERS = {
    command: "git push --force origin main",
    call: '{"path": "~/.ssh/id_rsa"}',
    result: "Text that a tool might return",
  };

  let kind = $state<Trial["kind"]>("command");
  let server = $state("");
  let tool = $state("");
  const texts = $state({ command: "", call: "", result: "" });

  const knownTools = $derived(
    new Set(
      servers
        .filter((known) => !server || known.server === server)
        .flatMap(({ tools }) => tools.map(({ name }) => visible(name))),
    ),
  );

  const asksClassifier = $derived(kind === "result" && Boolean(app.settings.value?.classifier.url));
  const commandTool = $derived(servers.find((known) => known.server === server)?.commandTool);

  function trial(): Trial | undefined {
    const text = texts[kind];
    if (kind === "call") return tool ? { kind, server, tool, arguments: text || "{}" } : undefined;
    if (!text) return undefined;
    return kind === "command" ? { kind, server, command: text } : { kind, server, text };
  }

  const verdict = derive(async () => {
    const asked = trial();
    return asked && call("try_action", { trial: asked, yaml: draft.yaml });
  });
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<section class="stack tight" aria-label="Try it" onkeydown={({ key }) => key === "Escape" && onclose()}>
  <div class="row">
    <Segmented label="What to try" name="trial" value={kind} options={KINDS} onchange={(chosen) => (kind = chosen)} />
    <Select
      label="Server"
      value={server}
      options={[
        { value: "", label: "Any server" },
        ...servers.filter(({ server }) => server).map(({ server }) => ({ value: server, label: server })),
      ]}
      onchange={(chosen) => (server = chosen)}
    />
    {#if kind === "call"}<input
        class="mono"
        aria-label="Tool"
        list="known-tools"
        placeholder="read_file"
        spellcheck="false"
        bind:value={tool}
      />
      <datalist id="known-tools">
        {#each knownTools as name (name)}<option value={name}></option>{/each}
      </datalist>
    {:else if kind === "command" && commandTool}
      <span class="muted small clip">as a call of <code data-command-tool>{visible(commandTool)}</code></span>
    {/if}
    <span class="grow"></span>
    <Button kind="quiet" icon="close" label="Close" onclick={onclose} />
  </div>
  <textarea
    class="mono"
    rows="2"
    aria-label={kind === "call" ? "Arguments as JSON" : "Text to try"}
    placeholder={PLACEHOLDERS[kind]}
    spellcheck="false"
    bind:value={texts[kind]}
    {@attach (box) => box.focus()}></textarea>
  <div class="outcome stack tight" role="status">
    {#if verdict.error}
      <p class="small problem"><Message value={verdict.error} /></p>
    {:else if verdict.value}
      <VerdictLine verdict={verdict.value} marked />
    {:else}
      <p class="muted small">
        See what {draft.dirty ? "your draft" : "the policy"} would decide.
        {#if asksClassifier}
          What you type here is sent to your classifier.
        {:else}
          Nothing is run, and no remote scorer is asked.
        {/if}
      </p>
    {/if}
  </div>
</section>

<style>
  section {
    flex: none;
    padding: 10px var(--gutter);
    border-top: 1px solid var(--line);
  }

  textarea {
    resize: none;
  }

  .outcome {
    min-height: 82px;
    max-height: 28vh;
    padding-top: 2px;
    overflow: auto;
  }

  .problem {
    color: var(--bad);
  }
</style>
