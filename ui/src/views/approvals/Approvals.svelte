<script lang="ts">
  import Avatar from "../../components/Avatar.svelte";
  import Banner from "../../components/Banner.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Diff from "../../components/Diff.svelte";
  import Empty from "../../components/Empty.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Page from "../../components/Page.svelte";
  import ReadOnly from "../../components/ReadOnly.svelte";
  import Text from "../../components/Text.svelte";
  import { app } from "../../lib/app.svelte";
  import { call } from "../../lib/backend";
  import { sentence } from "../../lib/format";
  import type { WithheldTool } from "../../lib/generated/api";
  import { route } from "../../lib/route.svelte";
  import { toasts } from "../../lib/toasts.svelte";
  import Choices from "./Choices.svelte";
  import { asker, headline } from "./headline";
  import Question from "./Question.svelte";

  async function accept({ server, tool, revision }: WithheldTool) {
    await call("accept_tool", { server, tool, revision }).finally(app.withheld.reload);
    toasts.done(`Accepted ${tool}. The agent sees it the next time it lists its tools.`);
  }
</script>

<Page title="Approvals">
  {#if !app.about.desktop}
    <Banner>
      Held calls are answered in the desktop app, or with <code>agent-firewall watch</code>. With neither, they are blocked.
    </Banner>
  {/if}
  {#if app.prompts.length}
    <Card title="Held calls" hint="Each waits for your answer. Other calls go on meanwhile.">
      {#each app.prompts as prompt (prompt.id)}
        <article class="stack">
          <h3 class="row"><Avatar name={asker(prompt)} size={24} /><Text value={headline(prompt)} /></h3>
          <Question {prompt} />
          <div class="row wrap"><Choices {prompt} /></div>
        </article>
      {/each}
    </Card>
  {/if}
  <Loaded from={app.withheld}>
    {#snippet children(tools)}
      {#if tools.length}
        <ReadOnly what="Accepting a definition" />
        <Card title="Withheld tools" hint="Agents can neither see nor call these until you accept the new definition.">
          {#each tools as tool (JSON.stringify([tool.server, tool.tool, tool.revision]))}
            <article class="stack">
              <div class="row">
                <div class="grow">
                  <h3>
                    <Text value={tool.tool} /> <span class="muted">from the server <Text value={tool.host ? `${tool.server} in ${app.hostName(tool.host)}` : tool.server} /></span>
                  </h3>
                  <p class="muted small"><Text value={sentence(tool.reason)} /></p>
                </div>
                <Button disabled={!app.about.policyWritable} onclick={() => accept(tool)}>
                  Accept this definition
                </Button>
              </div>
              <Diff diff={tool.diff.unified} />
            </article>
          {/each}
        </Card>
      {:else if !app.prompts.length}
        <Empty
          icon="bell"
          title="Nothing is waiting for you"
          hint="A call that a rule says to ask about waits here for your answer. So does a tool whose definition changed in a suspicious way."
        >
          <Button onclick={() => route.go("policy")}>Choose what to ask about</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

<style>
  article {
    gap: 10px;
    padding: 14px;
  }

  h3 .muted {
    font-weight: 400;
  }
</style>
