import { call } from "../../lib/backend";
import { draft } from "../../lib/draft.svelte";
import { review } from "../../lib/review.svelte";
import { route } from "../../lib/route.svelte";
import { toasts } from "../../lib/toasts.svelte";

export function reviewDraft(): void {
  review.change = {
    title: "Save the policy",
    yaml: draft.yaml,
    base: draft.base,
    summary: "",
    notes: [],
    fromDraft: true,
  };
}

/** Makes `change`, which drops any unsaved work, and offers to bring that work back. */
function withUndo(news: string, change: () => void): void {
  const { yaml, base, dirty } = draft;
  change();
  if (dirty) toasts.done(news, { label: "Undo", run: () => draft.set(yaml, base) });
}

export function discardDraft(): void {
  withUndo("Your draft was discarded.", () => draft.discard());
}

export function openAsDraft(yaml: string, base: string): void {
  withUndo("This replaced your earlier draft.", () => draft.set(yaml, base));
  route.go("policy", "yaml");
}

/** Puts the change from the revision `base` to `yaml`, and the one that the file has had since, into the draft. */
export async function keepBoth(yaml: string, base: string): Promise<void> {
  const merged = await call("merge_policy", { original: draft.textOf(base), yaml });
  withUndo("Your draft now has both changes.", () => draft.set(merged.yaml, merged.base));
  if (merged.conflict === null) return;
  const text = "Both changed the same lines. They are marked: keep the ones that you want.";
  toasts.show({ text, tone: "warn", action: toasts.current?.action });
  draft.wantedLine = merged.conflict;
  route.go("policy", "yaml");
}
