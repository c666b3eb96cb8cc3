import { day, DAY, HOUR, MINUTE, time } from "../../lib/format";

const STEPS = [10 * MINUTE, 4 * HOUR, DAY, 5 * DAY];
const MOST_TICKS = 8;
/** A label any nearer to an end would stick out. */
const MARGIN = 0.03;

/** The next round number whose half is whole too. */
export function roundedUp(value: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(value / 4)));
  return Math.ceil(value / unit) * unit;
}

/** Round local times in a period, each with its share of the way along. */
export function ticksOf(start: number, length: number): { label: string; share: number }[] {
  const step = STEPS.find((candidate) => length / candidate <= MOST_TICKS) ?? length;
  const midnight = new Date(start).setHours(0, 0, 0, 0);
  const first = midnight + Math.ceil((start - midnight) / step) * step;
  return (
    Array.from({ length: MOST_TICKS }, (_, index) => first + index * step)
      // Two hours on, a midnight that a change of the clocks has shifted is still the right day.
      .map((at) => ({ label: step < DAY ? time(at) : day(at + 2 * HOUR), share: (at - start) / length }))
      .filter(({ share }) => share > MARGIN && share < 1 - MARGIN)
  );
}
