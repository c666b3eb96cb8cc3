export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Instant = string | number;

const numbers = new Intl.NumberFormat();
const seconds = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});
const minutes = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

function format(style: Intl.DateTimeFormat, instant: Instant): string {
  const date = new Date(instant);
  return Number.isNaN(date.getTime()) ? String(instant) : style.format(date);
}

export const number = (value: number): string => numbers.format(value);
export const count = (value: number, noun: string, plural = `${noun}s`): string =>
  `${number(value)} ${value === 1 ? noun : plural}`;
export const time = (instant: Instant): string => format(minutes, instant);
export const clockTime = (instant: Instant): string => format(seconds, instant);
export const utcTime = (instant: Instant): string => new Date(instant).toISOString();
export const day = (instant: Instant): string => format(days, instant);
export const dayAndTime = (instant: Instant): string => `${day(instant)}, ${time(instant)}`;
export const exactTime = (instant: Instant): string => `${day(instant)}, ${format(seconds, instant)}`;

export const isToday = (instant: Instant): boolean => new Date(instant).toDateString() === new Date().toDateString();

/** The time for today, and with the day for anything older. */
export function shortTime(instant: Instant): string {
  return isToday(instant) ? format(seconds, instant) : dayAndTime(instant);
}

const UTC_TIME = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g;

export const withLocalTimes = (text: string): string => text.replace(UTC_TIME, (instant) => dayAndTime(instant));

export function ago(instant: Instant, now: number): string {
  const age = now - new Date(instant).getTime();
  if (age < MINUTE) return "just now";
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  if (age < DAY) return `${count(Math.floor(age / HOUR), "hour")} ago`;
  return `${count(Math.floor(age / DAY), "day")} ago`;
}

export function countdown(milliseconds: number): string {
  const left = Math.max(0, Math.ceil(milliseconds / 1000));
  return `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A host, an address or a path at the start keeps its spelling. */
const startsWithName = (text: string) => /^\S*[.@/_]\w/.test(text);

export const sentence = (text: string): string =>
  (startsWithName(text) ? text : capitalised(text)).replace(/(?<=[^.?!])$/, ".");

export const list = (items: string[]): string => new Intl.ListFormat("en").format(items);

export function message(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
