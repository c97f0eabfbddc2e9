// The days on the screen, from the URL and the site's own today.
import { wallClock } from "../lib/format";
import { choice, query } from "../lib/location";
import type { Site } from "../lib/types";

const DAY = 86_400_000;
const iso = (date: Date): string => date.toISOString().slice(0, 10);

export const addDays = (day: string, days: number): string =>
  iso(new Date(wallClock(day).getTime() + days * DAY));

export function monthStart(day: string, months = 0): string {
  const date = wallClock(day);
  date.setUTCMonth(date.getUTCMonth() + months, 1);
  return iso(date);
}

export const monthEnd = (day: string, months = 0): string =>
  addDays(monthStart(day, months + 1), -1);

type Days = [first: string, last: string];
type Preset = { title: string; days: (site: Site) => Days };

const lastDays = (days: number): Preset => ({
  title: `Last ${days} days`,
  days: ({ today }) => [addDays(today, 1 - days), today],
});

export const PRESETS: Record<string, Preset> = {
  today: { title: "Today", days: ({ today }) => [today, today] },
  yesterday: { title: "Yesterday", days: ({ today }) => [addDays(today, -1), addDays(today, -1)] },
  "7d": lastDays(7),
  "30d": lastDays(30),
  "90d": lastDays(90),
  month: { title: "This month", days: ({ today }) => [monthStart(today), today] },
  "last-month": {
    title: "Last month",
    days: ({ today }) => [monthStart(today, -1), monthEnd(today, -1)],
  },
  year: { title: "This year", days: ({ today }) => [`${today.slice(0, 4)}-01-01`, today] },
  "12mo": { title: "Last 12 months", days: ({ today }) => [monthStart(today, -11), today] },
  all: {
    title: "All time",
    days: ({ today, first_day }) => [first_day && first_day < today ? first_day : today, today],
  },
};

export const COMPARISONS = {
  previous: "vs. previous period",
  year: "vs. a year before",
  none: "No comparison",
};

export interface Period {
  /** A key of PRESETS, unless the days were chosen by hand. */
  preset?: string;
  from: string;
  to: string;
  days: number;
  compare?: "previous" | "year";
}

function dayInUrl(key: string): string | undefined {
  const day = query().get(key) ?? "";
  const valid =
    /^\d{4}-\d\d-\d\d$/.test(day) && wallClock(day).getTime() && iso(wallClock(day)) === day;
  return valid ? day : undefined;
}

export function currentPeriod(site: Site): Period {
  const [first, last] = [dayInUrl("from"), dayInUrl("to")];
  const byHand = first && last ? ([first, last].sort() as Days) : undefined;
  const preset = byHand ? undefined : (choice("period", Object.keys(PRESETS)) ?? "30d");
  const [from, to] = byHand ?? (PRESETS[preset as string] as Preset).days(site);
  const compare =
    choice("compare", ["previous", "year", "none"]) ?? (preset === "all" ? "none" : "previous");
  const days = (wallClock(to).getTime() - wallClock(from).getTime()) / DAY + 1;
  return { preset, from, to, days, compare: compare === "none" ? undefined : compare };
}

/** The period of the same length just before or after. Whole months move by months. */
export function shifted({ from, to, days }: Period, direction: 1 | -1): Days {
  if (from !== monthStart(from) || to !== monthEnd(to)) {
    return [addDays(from, direction * days), addDays(to, direction * days)];
  }
  const months = direction * Math.round(days / 30.44);
  return [monthStart(from, months), monthEnd(to, months)];
}

/** The URL parameters that select these days. */
export const daysParams = ([from, to]: Days) => ({
  period: null,
  from,
  to,
  step: null,
  page: null,
});
