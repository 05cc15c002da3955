// Parses and formats times. On this page, a time is a number of nanoseconds since the start of the
// report. A Date is not precise enough: it would lose the order of records within a millisecond.
import { data } from "./data.js";

export const hasTimes = data.start !== null;
export const millisecond = 1e6;
export const second = 1e9;
const day = 86400 * second;

function sinceEpoch(text) {
  const parts = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)?$/.exec(
    text,
  );
  if (!parts) return null;
  const [, date, minute, seconds = ":00", fraction = "", zone = "Z"] = parts;
  const milliseconds = Date.parse(`${date}T${minute}${seconds}${zone}`);
  return Number.isNaN(milliseconds)
    ? null
    : BigInt(milliseconds) * 1000000n + BigInt(fraction.padEnd(9, "0"));
}

const epoch = sinceEpoch(data.start) ?? 0n;

// Returns null if the text is not a time.
export function parseTime(text) {
  const time = sinceEpoch(text);
  return time === null ? null : Number(time - epoch);
}

export function formatTime(time) {
  if (!hasTimes) return "an unknown time";
  const exact = epoch + BigInt(Math.round(time));
  const fraction = `.${String(exact % 1000000000n).padStart(9, "0")}`.replace(/\.?(000)*$/, "");
  return `${new Date(Number(exact / 1000000n)).toISOString().slice(0, 19)}${fraction}Z`;
}

export const formatSecond = (time) => formatTime(time).replace(/\.\d+/, "");

// Formats a time to the millisecond. The date is left out if the report ends on the same date.
export function formatShortTime(time) {
  if (!hasTimes) return "unknown time";
  const [date, clock] = formatTime(time).slice(0, -1).split("T");
  return `${data.end?.startsWith(date) ? "" : `${date} `}${clock.slice(0, 12)}`;
}

export function formatDuration(duration) {
  const seconds = Math.round(duration / second);
  if (duration < second) return `${Math.round(duration / millisecond)}ms`;
  const parts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  const words = parts.map((part, unit) => (part >= 1 ? `${Math.floor(part)}${"dhms"[unit]}` : ""));
  const first = words.findIndex(Boolean);
  return words.slice(first, first + 2).join("");
}

export function roundDown(time, step) {
  const exact = epoch + BigInt(Math.round(time));
  return Number(exact - (exact % BigInt(step)) - epoch);
}

// Returns the axis ticks between `from` and `to`: round times, each with its label.
export function ticksBetween(from, to, limit) {
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500].map((count) => count * millisecond);
  steps.push(...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * second, count * 60 * second]));
  steps.push(...[1, 2, 3, 6, 12].map((hours) => (hours * day) / 24));
  steps.push(...[1, 2, 7, 14, 30, 90, 365, 3650, 36500].map((days) => days * day));
  const step = Math.min(...steps.filter((candidate) => (to - from) / candidate <= limit));
  const ticks = [];
  for (let time = roundDown(from, step) + step; time < to; time += step) {
    const text = formatTime(roundDown(time + step / 2, step));
    const isDate = step >= day || text.endsWith("T00:00:00Z");
    ticks.push({ time, label: isDate ? text.slice(0, 10) : text.slice(11, -1) });
  }
  return ticks;
}
