/** The policy being edited. It outlives the Policy view, and the window too. */
import { call } from "./backend";
import type { PolicyEdit } from "./generated/api";
import { Loader } from "./loader.svelte";

interface Unsaved {
  yaml: string;
  /** The revision that the editing started from. */
  base: string;
}

class Draft {
  readonly saved = new Loader(() => call("policy"));
  #unsaved = $state.raw<Unsaved>();
  #storageKey = "";
  #edits: Promise<unknown> = Promise.resolve();

  readonly yaml = $derived(this.#unsaved?.yaml ?? this.saved.value?.yaml ?? "");
  readonly dirty = $derived(this.saved.value !== undefined && this.yaml !== this.saved.value.yaml);
  readonly base = $derived((this.dirty ? this.#unsaved?.base : this.saved.value?.revision) ?? "");
  /** The file changed under unsaved work. */
  readonly overtaken = $derived(this.dirty && this.base !== this.saved.value?.revision);

  /** The line that the editor should go to next. */
  wantedLine = $state<number>();

  restore(policyFile: string): void {
    this.#storageKey = `draft:${policyFile}`;
    const [yaml, base] = ["yaml", "base"].map((part) => localStorage.getItem(`${this.#storageKey}:${part}`));
    if (typeof yaml === "string" && typeof base === "string") this.#unsaved = { yaml, base };
  }

  set(yaml: string, base = this.base): void {
    if (yaml === this.saved.value?.yaml) return this.discard();
    this.#unsaved = { yaml, base };
    for (const part of ["yaml", "base"] as const)
      localStorage.setItem(`${this.#storageKey}:${part}`, this.#unsaved[part]);
  }

  discard(): void {
    this.#unsaved = undefined;
    for (const part of ["yaml", "base"]) localStorage.removeItem(`${this.#storageKey}:${part}`);
  }

  /** Edits wait their turn, so that quick clicks each build on the one before. */
  edit(edit: PolicyEdit): Promise<void> {
    const done = this.#edits.then(async () => this.set((await call("edit_policy", { edit, yaml: this.yaml })).yaml));
    this.#edits = done.catch(() => undefined);
    return done;
  }
}

export const draft = new Draft();
