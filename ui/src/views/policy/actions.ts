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
