import { coreError } from './error-catalog.js';

const millisecondsIn = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const durationPart = /(\d{1,12}(?:\.\d{1,6})?) ?(ms|s|m|h|d) ?/gy;
// Node's timers fire at once when given more than this.
const longestTimerMs = 2 ** 31 - 1;

/** Reads `90s`, `10m` or `1h30m` as milliseconds. `what` names the flag or field in an error. */
export function parseDuration(text: string, what: string, maxMs = longestTimerMs): number {
  const cleaned = text.trim().toLowerCase();
  const parts = [...cleaned.matchAll(durationPart)];
  if (cleaned !== '0' && (parts.length === 0 || parts.map(([part]) => part).join('') !== cleaned)) {
    throw coreError('BAD_INPUT', `${what}: "${text}" is not a duration.`, {
      hint: 'Give a number with a unit, such as 500ms, 90s, 10m or 1h30m.',
    });
  }
  const total = parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * millisecondsIn[unit as keyof typeof millisecondsIn],
    0,
  );
  if (total > maxMs) {
    throw coreError('BAD_INPUT', `${what}: ${text} is longer than the limit of ${formatDuration(maxMs)}.`);
  }
  return Math.round(total);
}

// The two formats are released, and this file loads for `--help`. pretty-ms writes `1m 30s` and throws on Infinity.
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)}ms`;
  if (milliseconds < 10_000) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  const seconds = Math.round(milliseconds / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .filter(([, amount]) => amount > 0)
    .map(([unit, amount]) => `${amount}${unit}`)
    .join('');
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1))} ${units[power]}`;
}

/** `1 file`, `2 files`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
