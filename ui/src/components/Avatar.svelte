<!-- @component A host's initials on a tile of its own colour, so that it is known at a glance in every view. -->
<script lang="ts">
  let { name, size = 20 }: { name: string; size?: number } = $props();

  const letters = $derived.by(() => {
    const [first = "", second] = name.match(/[\p{L}\p{N}]+/gu) ?? [];
    const isWord = /\p{Ll}/u.test(first);
    return [...(second && isWord ? first.charAt(0) + second : first)].slice(0, 2).join("");
  });
  const hue = $derived([...name].reduce((sum, letter) => (sum * 41 + letter.charCodeAt(0)) % 360, 0));
</script>

<span aria-hidden="true" data-letters={letters} style:--hue={hue} style:--side="{size}px"></span>

<style>
  span {
    display: grid;
    flex: none;
    place-items: center;
    width: var(--side);
    height: var(--side);
    border-radius: 27%;
    background: linear-gradient(oklch(58% 0.11 var(--hue)), oklch(49% 0.11 var(--hue)));
    color: var(--on-fill);
    font-size: calc(var(--side) * 0.44);
    font-weight: 600;
    letter-spacing: -0.02em;
    line-height: 1;
  }

  span::before {
    content: attr(data-letters);
  }
</style>
