import { message } from "./format";

export interface Toast {
  text: string;
  failed: boolean;
  undo?: () => unknown;
}

const SHOWN_MS = 7000;

class Toasts {
  current = $state.raw<Toast>();
  #timer = 0;

  done(text: string, undo?: Toast["undo"]): void {
    this.dismiss();
    this.current = { text, failed: false, undo };
    this.#timer = window.setTimeout(() => this.dismiss(), SHOWN_MS);
  }

  /** A failure stays until it is dismissed. */
  fail(error: unknown): void {
    this.dismiss();
    this.current = { text: message(error), failed: true };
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
