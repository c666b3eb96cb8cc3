/** The policy being edited. It outlives the Policy view, and the window too. */
import { call } from "./backend";
import type { PolicyEdit } from "./generated/api";
import { Loader } from "./loader.svelte";

interface Unsaved {
  yaml: string;
  /** The revision that the editing started from. */
  base: string;
}

const PARTS = ["yaml", "base", "baseText"] as const;

/** An editor may add a byte order mark or change the line ends. */
function isSameText(one: string, other: string): boolean {
  const plain = (text: string) => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  return plain(one) === plain(other);
}

class Draft {
  readonly saved = new Loader(() => call("policy"));
  #unsaved = $state.raw<Unsaved>();
  #storageKey = "";
  /** The saved policies that this window has seen, by revision. Keeping both of two changes needs where they began. */
  readonly #texts: Record<string, string> = {};
  #edits: Promise<unknown> = Promise.resolve();

  readonly yaml = $derived(this.#unsaved?.yaml ?? this.saved.value?.yaml ?? "");
  readonly dirty = $derived(this.saved.value !== undefined && this.yaml !== this.saved.value.yaml);
  readonly base = $derived((this.dirty ? this.#unsaved?.base : this.saved.value?.revision) ?? "");
  /** The file changed under unsaved work. */
  readonly overtaken = $derived(this.dirty && this.base !== this.saved.value?.revision);

  /** The line that the editor should go to next. */
  wantedLine = $state<number>();

  constructor() {
    $effect.root(() => {
      $effect(() => {
        const saved = this.saved.value;
        if (!saved) return;
        this.#texts[saved.revision] = saved.yaml;
        // A draft that has reached the file is finished, and must not show again when the file next changes.
        if (this.#unsaved && isSameText(this.#unsaved.yaml, saved.yaml)) this.discard();
      });
    });
  }

  textOf(revision: string): string {
    return this.#texts[revision] ?? "";
  }

  restore(policyFile: string): void {
    this.#storageKey = `draft:${policyFile}`;
    const [yaml, base, baseText] = PARTS.map((part) => localStorage.getItem(`${this.#storageKey}:${part}`));
    if (typeof yaml !== "string" || typeof base !== "string") return;
    this.#unsaved = { yaml, base };
    if (typeof baseText === "string") this.#texts[base] = baseText;
  }

  set(yaml: string, base = this.base): void {
    if (yaml === this.saved.value?.yaml) return this.discard();
    this.#unsaved = { yaml, base };
    const stored = { yaml, base, baseText: this.textOf(base) };
    for (const part of PARTS) localStorage.setItem(`${this.#storageKey}:${part}`, stored[part]);
  }

  discard(): void {
    this.#unsaved = undefined;
    for (const part of PARTS) localStorage.removeItem(`${this.#storageKey}:${part}`);
  }

  /** Edits wait their turn, so that quick clicks each build on the one before. */
  edit(edit: PolicyEdit): Promise<void> {
    const done = this.#edits.then(async () => {
      // The file may change while the request is under way.
      const { yaml, base } = this;
      this.set((await call("edit_policy", { edit, yaml })).yaml, base);
    });
    this.#edits = done.catch(() => undefined);
    return done;
  }
}

export const draft = new Draft();
