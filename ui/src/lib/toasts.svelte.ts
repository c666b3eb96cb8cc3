import { message } from "./format";

export interface Toast {
  text: string;
  tone: "good" | "warn" | "bad";
  action?: { label: string; run: () => unknown };
}

const SHOWN_MS = 7000;

class Toasts {
  current = $state.raw<Toast>();
  #timer = 0;

  /** A failure stays until it is dismissed; the rest go by themselves. */
  show(toast: Toast): void {
    this.dismiss();
    this.current = toast;
    if (toast.tone !== "bad") this.#timer = window.setTimeout(() => this.dismiss(), SHOWN_MS);
  }

  done(text: string, action?: Toast["action"]): void {
    this.show({ text, tone: "good", action });
  }

  fail(error: unknown): void {
    this.show({ text: message(error), tone: "bad" });
  }

  dismiss(): void {
    clearTimeout(this.#timer);
    this.current = undefined;
  }
}

export const toasts = new Toasts();

/** Runs something the user asked for, and tells them if it fails. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    toasts.fail(error);
  }
}
