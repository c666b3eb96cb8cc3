import { app } from "../../lib/app.svelte";

const QUIET_MS = 600;

/**
 * Whether a press on an Allow button can be meant. It cannot just after the prompts changed or the window came to the
 * front, nor in a run of keystrokes, which may have been meant for another window.
 */
export class Arming {
  armed = $state(false);
  #timer = 0;

  constructor() {
    const shown = $derived(app.prompts.map(({ id }) => id).join());
    $effect(() => {
      void shown;
      this.disarm();
      return () => clearTimeout(this.#timer);
    });
  }

  disarm = (): void => {
    this.armed = false;
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => (this.armed = true), QUIET_MS);
  };

  press = (event: KeyboardEvent): void => {
    const pressesButton = event.target instanceof HTMLButtonElement && (event.key === "Enter" || event.key === " ");
    if (!(this.armed && pressesButton && !event.repeat)) this.disarm();
  };
}
