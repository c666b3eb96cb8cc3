import { message } from "./format";

/** The latest answer to a question for the backend. The old answer stays up while a new one loads. */
export class Loader<T> {
  value = $state.raw<T>();
  error = $state("");
  loading = $state(false);
  #turn = 0;
  readonly #load: () => Promise<T>;

  constructor(load: () => Promise<T>) {
    this.#load = load;
  }

  reload = async (): Promise<void> => {
    const turn = ++this.#turn;
    this.loading = true;
    try {
      const value = await this.#load();
      if (turn !== this.#turn) return;
      this.value = value;
      this.error = "";
    } catch (error) {
      if (turn !== this.#turn) return;
      this.error = message(error);
    }
    this.loading = false;
  };
}

/** A loader for one component. It reloads when any state that `load` reads before its first `await` changes. */
export function derive<T>(load: () => Promise<T>): Loader<T> {
  const loader = new Loader(load);
  $effect(() => void loader.reload());
  return loader;
}

/** Runs `action` at once, then at most once in `period`, without losing the last call. */
export function throttled(action: () => unknown, period: number): () => void {
  let state: "idle" | "resting" | "wanted" = "idle";
  const run = () => {
    state = "resting";
    void action();
    setTimeout(() => (state === "wanted" ? run() : (state = "idle")), period);
  };
  return () => (state === "idle" ? run() : void (state = "wanted"));
}
