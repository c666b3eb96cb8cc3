<!-- @component A block of untrusted text, with the offending part marked if there is one. -->
<script lang="ts">
  import Text from "./Text.svelte";

  let { before, marked = "", after = "" }: { before: string; marked?: string; after?: string } = $props();

  /** Padding in front of the offending part must not push it out of sight. */
  function reveal(mark: HTMLElement) {
    const frame = requestAnimationFrame(() => {
      const block = mark.parentElement;
      if (block && mark.offsetTop > block.clientHeight - 24) block.scrollTop = mark.offsetTop - 24;
    });
    return () => cancelAnimationFrame(frame);
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<pre tabindex="0"><Text value={before} />{#if marked}<mark {@attach reveal}><Text value={marked} /></mark>{/if}<Text
    value={after}
  /></pre>

<style>
  pre {
    position: relative;
    flex: none;
    max-height: 180px;
    padding: 8px 10px;
    overflow: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
    line-height: 1.6;
    white-space: pre-wrap;
  }

  mark {
    border-radius: 2px;
    background: var(--bad-tint);
    color: var(--bad);
    box-shadow: 0 1.5px 0 var(--bad);
    font-weight: 600;
  }
</style>
