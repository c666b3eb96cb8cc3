const SHIELD = "M8 1.6 13.3 3.5v4.2c0 3.1-2.1 5.5-5.3 6.7-3.2-1.2-5.3-3.6-5.3-6.7V3.5z";
const RING = "M8 1.9a6.1 6.1 0 1 0 0 12.2A6.1 6.1 0 0 0 8 1.9z";

/** Our own icons: one stroked path each, on a 16 × 16 grid. */
export const ICONS = {
  shield: SHIELD,
  protected: `${SHIELD}M5.7 8l1.6 1.6 3-3.2`,
  exposed: `${SHIELD}M8 5v3.2M8 10.6v.1`,
  off: `${SHIELD}M2 1.8l12 12.4`,
  overview: "M2.5 2.5h4.3v6H2.5zM9.2 2.5h4.3v3H9.2zM9.2 7.8h4.3v5.7H9.2zM2.5 10.8h4.3v2.7H2.5z",
  activity: "M1.5 8.3h2.8L6.2 3l3.5 10 1.9-4.7h2.9",
  bell: "M3 11.5c.9-1 1.2-2.2 1.2-5a3.8 3.8 0 0 1 7.6 0c0 2.8.3 4 1.2 5zM6.6 13.6a1.7 1.7 0 0 0 2.8 0",
  servers: "M2.2 2.7h11.6v4.3H2.2zM2.2 9h11.6v4.3H2.2zM4.6 4.85h.1M4.6 11.15h.1",
  policy: "M3.3 1.8h6.2l3.2 3.2v9.2H3.3zM9.3 2v3.2h3.2M5.7 8.3h4.6M5.7 11h3",
  settings:
    "M2 4.7h6.5M12.1 4.7H14M2 11.3h1.9M7.5 11.3H14M10.3 2.9a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6zM5.7 9.5a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z",
  check: "M3.2 8.5l3.2 3.2 6.4-7.2",
  passed: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  blocked: "M5.5 1.9h5l3.6 3.6v5l-3.6 3.6h-5l-3.6-3.6v-5zM5.3 8h5.4",
  flag: "M3.5 14.2V2.3M3.5 3h9.3l-2.1 3 2.1 3H3.5",
  eye: "M1.4 8C2.8 5.2 5.1 3.6 8 3.6s5.2 1.6 6.6 4.4c-1.4 2.8-3.7 4.4-6.6 4.4S2.8 10.8 1.4 8zM8 6.1a1.9 1.9 0 1 0 0 3.8 1.9 1.9 0 0 0 0-3.8z",
  ask: `${RING}M6.2 6.4a1.85 1.85 0 1 1 2.7 1.65c-.6.3-.9.6-.9 1.15M8 11.3v.1`,
  info: `${RING}M8 7.4v3.7M8 5v.1`,
  warning: "M8 2.2 14.3 13.3H1.7zM8 6.6v3M8 11.4v.1",
  clock: `${RING}M8 4.7V8l2.2 1.4`,
  box: "M8 1.7l5.6 3v6.6l-5.6 3-5.6-3V4.7zM2.6 4.8 8 7.7l5.4-2.9M8 7.7v6.4",
  pause: "M5.7 3.5v9M10.3 3.5v9",
  play: "M4.8 3v10L12.8 8z",
  search: "M7 2.4a4.6 4.6 0 1 0 0 9.2 4.6 4.6 0 0 0 0-9.2zM10.4 10.4l3.3 3.3",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.2v9.6M3.2 8h9.6",
  down: "M4.5 6.3 8 9.8l3.5-3.5",
  right: "M6.3 4.5 9.8 8l-3.5 3.5",
  up: "M8 13V3.2M4 7l4-4 4 4",
  more: "M3.4 7.6v.8h.4v-.8zM7.8 7.6v.8h.4v-.8zM12.2 7.6v.8h.4v-.8z",
  export: "M8 2.2v7.8M5 7.2l3 3 3-3M2.7 10.8v2.7h10.6v-2.7",
  bookmark: "M4 2.2h8v11.6L8 10.9l-4 2.9z",
  restart: "M13.2 8.6a5.3 5.3 0 1 1-1.3-4.2l1.3 1.4M13.3 2.5v3.4H9.9",
  undo: "M5.6 2.8 2.6 5.8l3 3M2.9 5.8h6.6a3.7 3.7 0 0 1 0 7.4H6",
  folder: "M1.9 3.3h4.2l1.5 1.8h6.5v7.8H1.9z",
  terminal: "M1.9 2.9h12.2v10.2H1.9zM4.6 6.2l2 1.8-2 1.8M8.4 10h2.8",
  globe: `${RING}M2 8h12M8 2c-3.2 3.3-3.2 8.7 0 12M8 2c3.2 3.3 3.2 8.7 0 12`,
  lock: "M3.4 7h9.2v6.8H3.4zM5.3 7V4.9a2.7 2.7 0 0 1 5.4 0V7",
  spinner: "M8 1.9A6.1 6.1 0 1 1 1.9 8",
} as const;

export type IconName = keyof typeof ICONS;
export type Tone = "plain" | "accent" | "good" | "warn" | "bad" | "watch";
