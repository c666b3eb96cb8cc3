/** Keeps a view's filters in the entry of the browser's history that shows it, so that Back and Reload bring them back. */

export function recall<T>(key: string): T | undefined {
  return (history.state as Record<string, T> | null)?.[key];
}

export function remember(key: string, value: unknown): void {
  try {
    history.replaceState({ ...(history.state as object | null), [key]: value }, "");
  } catch {
    // WebKit limits how often this may be called. The next change stores everything again.
  }
}
