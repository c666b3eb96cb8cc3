<!-- @component The result of the last action. A dialog covers the window's toast, so it shows failures `inline`. -->
<script lang="ts">
  import { capitalised } from "../lib/format";
  import { toasts, type Toast } from "../lib/toasts.svelte";
  import Banner from "./Banner.svelte";
  import Button from "./Button.svelte";
  import Icon from "./Icon.svelte";
  import Message from "./Message.svelte";

  let { inline = false }: { inline?: boolean } = $props();
  const toast = $derived(toasts.current);
  const earlier = toasts.current;

  function act({ action }: Toast) {
    toasts.dismiss();
    return action?.run();
  }
</script>

{#if !inline}
  <div class="place" role="status">
    {#if toast}
      <div class="toast row">
        <Icon name={toast.tone === "good" ? "passed" : "warning"} tone={toast.tone} />
        <span class="grow"><Message value={capitalised(toast.text)} /></span>
        {#if toast.action}<Button onclick={() => act(toast)}>{toast.action.label}</Button>{/if}
        <Button kind="quiet" icon="close" label="Dismiss" onclick={() => toasts.dismiss()} />
      </div>
    {/if}
  </div>
{:else if toast?.tone === "bad" && toast !== earlier}
  <div {@attach (banner) => banner.scrollIntoView()}>
    <Banner tone="bad"><Message value={capitalised(toast.text)} /></Banner>
  </div>
{/if}

<style>
  .place {
    position: absolute;
    right: var(--gutter);
    bottom: 56px;
    left: var(--gutter);
    z-index: 10;
    display: flex;
    justify-content: center;
    pointer-events: none;
  }

  :global(body:has(dialog[open])) .place {
    display: none;
  }

  .toast {
    max-width: 600px;
    padding: 6px 6px 6px 12px;
    border-radius: var(--radius-large);
    background: var(--raised);
    box-shadow: var(--shadow-large);
    pointer-events: auto;
  }
</style>
