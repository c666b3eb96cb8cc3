<script lang="ts">
  import Badge from "../../components/Badge.svelte";
  import Button from "../../components/Button.svelte";
  import Card from "../../components/Card.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import Item from "../../components/Item.svelte";
  import Loaded from "../../components/Loaded.svelte";
  import Text from "../../components/Text.svelte";
  import { call } from "../../lib/backend";
  import { exactTime } from "../../lib/format";
  import type { HostReport } from "../../lib/generated/api";
  import { preview, shortPath } from "../../lib/hosts.svelte";
  import { derive } from "../../lib/loader.svelte";

  let { host, onclose }: { host: HostReport; onclose: () => void } = $props();

  const files = derive(() =>
    Promise.all(
      [...host.files.filter(({ scope }) => scope !== "managed").map(({ path }) => path), ...host.deletedFiles].map(
        async (path) => ({ path, backups: await call("backups", { file: path }) }),
      ),
    ),
  );

  function restore(file: string, backup: string) {
    const title = `Restore a file of ${host.name}`;
    onclose();
    preview.open(title, { action: "restore", selection: { files: [file] }, backup });
  }
</script>

<Dialog
  title="Backups of {host.name}"
  hint="One is taken before every change, a restore too. The newest five stay, and those from before protection."
  {onclose}
>
  <Loaded from={files}>
    {#snippet children(all)}
      {#each all as { path, backups } (path)}
        <div class="stack tight">
          <h3 class="mono row">
            <Text value={shortPath(path)} />
            {#if host.deletedFiles.includes(path)}<Badge label="Deleted" />{/if}
          </h3>
          <Card>
            {#each backups as backup (backup.path)}
              <Item title={exactTime(backup.taken)}>
                {#if backup.beforeProtection}<Badge label="Before protection" />{/if}
                <Button onclick={() => restore(path, backup.path)}>Restore…</Button>
              </Item>
            {:else}
              <Item title="There is no earlier copy of this file." />
            {/each}
          </Card>
        </div>
      {/each}
    {/snippet}
  </Loaded>
  {#snippet actions()}<Button onclick={onclose}>Done</Button>{/snippet}
</Dialog>
