<!-- @component A text box that saves when it is left or on Enter. A value that is refused stays, to be corrected. -->
<script lang="ts">
  import type { HTMLInputAttributes } from "svelte/elements";
  import { message } from "../lib/format";
  import { toasts } from "../lib/toasts.svelte";

  interface Props extends HTMLInputAttributes {
    label: string;
    value: string | number;
    width?: number;
    /** Does not say that the value was saved. */
    quiet?: boolean;
    onsave: (text: string) => Promise<unknown>;
  }

  let { label, value, width = 230, quiet = false, onsave, ...rest }: Props = $props();
  let refused = $state(false);

  async function save(input: HTMLInputElement) {
    try {
      if (!input.checkValidity()) throw new Error(input.validationMessage);
      await onsave(input.value.trim());
      refused = false;
      if (!quiet) toasts.done(`${label} saved.`);
    } catch (error) {
      refused = true;
      toasts.fail(`${label}: ${message(error)}`);
    }
  }
</script>

<input
  aria-label={label}
  aria-invalid={refused}
  {value}
  spellcheck="false"
  autocomplete="off"
  style:width="{width}px"
  onchange={({ currentTarget }) => save(currentTarget)}
  {...rest}
/>

<style>
  input {
    flex: none;
  }

  input[aria-invalid="true"] {
    border-color: var(--bad);
  }
</style>
