import { createSubscriber } from "svelte/reactivity";

/** A reactive clock that ticks only while something on the screen reads it. */
function clock(period: number): () => number {
  const subscribe = createSubscriber((update) => {
    const timer = setInterval(update, period);
    return () => clearInterval(timer);
  });
  return () => {
    subscribe();
    return Date.now();
  };
}

export const nowInSeconds = clock(1000);
export const nowInMinutes = clock(30_000);
