<script lang="ts">
  import { count } from "../../lib/format";
  import type { Diff } from "../../lib/generated/api";

  let { diff }: { diff: Diff } = $props();
</script>

<span class="muted small numeric" data-line-counts>{count(diff.added, "line")} added, {diff.removed} removed</span>
