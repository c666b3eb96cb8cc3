<!-- @component A modal sheet, open for as long as it is mounted. Focus starts on its frame, so a stray Enter does nothing. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Text from "./Text.svelte";
  import Toast from "./Toast.svelte";

  interface Props {
    title: string;
    hint?: string;
    wide?: boolean;
    onclose: () => void;
    lead?: Snippet;
    children: Snippet;
    actions?: Snippet;
  }

  let { title, hint, wide = false, onclose, lead, children, actions }: Props = $props();
  const id = $props.id();

  function open(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    (dialog.querySelector<HTMLElement>("[data-focus]") ?? dialog).focus();
    return () => {
      dialog.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }

  function escape(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) onclose();
  }
</script>

<dialog {@attach open} class={{ wide }} tabindex="-1" aria-labelledby={id} onkeydown={escape} oncancel={onclose}>
  <div class="heading row">
    {@render lead?.()}
    <div class="grow">
      <h2 {id}><Text value={title} /></h2>
      {#if hint}<p class="muted"><Text value={hint} /></p>{/if}
    </div>
  </div>
  <div class="body stack">{@render children()}<Toast inline /></div>
  {#if actions}<div class="actions row wrap">{@render actions()}</div>{/if}
</dialog>

<style>
  dialog {
    flex-direction: column;
    width: 640px;
    max-width: calc(100vw - 48px);
    max-height: calc(100vh - 48px);
    padding: 0;
    border: 0;
    border-radius: 12px;
    outline: none;
    background: var(--surface);
    color: inherit;
    box-shadow: var(--shadow-large);
  }

  dialog[open] {
    display: flex;
  }

  dialog::backdrop {
    background: var(--scrim);
  }

  .wide {
    width: 740px;
  }

  .heading {
    flex: none;
    gap: 12px;
    padding: 18px var(--gutter) 10px;
  }

  h2 {
    margin-bottom: 2px;
    font-size: var(--size-title);
  }

  .body {
    padding: 4px var(--gutter) 18px;
    overflow: auto;
  }

  .actions {
    justify-content: flex-end;
    padding: 12px var(--gutter);
    border-top: 1px solid var(--line);
    background: var(--window);
  }
</style>
