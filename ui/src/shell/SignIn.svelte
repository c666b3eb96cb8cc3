<script lang="ts">
  import Button from "../components/Button.svelte";
  import Empty from "../components/Empty.svelte";
  import { app } from "../lib/app.svelte";
  import { tokenIn, useToken } from "../lib/backend";

  let token = $state("");
  let refused = $state(false);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    useToken(tokenIn(token.trim()));
    await app.start();
    refused = true;
  }
</script>

<main>
  <h1 class="unseen">Agent Firewall</h1>
  <Empty
    icon="lock"
    tone="accent"
    title="Enter the access token"
    hint="Paste the address that Agent Firewall printed when it started, or the token in it."
  >
    <form class="stack" onsubmit={submit}>
      <div class="row">
        <input
          type="password"
          aria-label="Access token"
          required
          pattern="[ -~]+"
          autocomplete="off"
          bind:value={token}
          {@attach (input) => input.focus()}
        />
        <Button type="submit" kind="primary">Open</Button>
      </div>
      <p role="alert">{refused ? "That token is not right." : ""}</p>
    </form>
  </Empty>
</main>

<style>
  main {
    height: 100%;
  }

  input {
    width: 260px;
  }

  p {
    min-height: 20px;
    color: var(--bad);
  }
</style>
