// What each dimension and metric is called, and how its values read.
import * as format from "../lib/format";
import type { Metric } from "../lib/types";

interface Dimension {
  title: string;
  /** What a missing value is called. Without this, such rows are left out of lists. */
  missing?: string;
  label?: (value: string) => string;
  /** The second number of a short list. */
  counts?: Metric;
}

const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const missing = "Unknown";

export const DIMENSIONS: Record<string, Dimension> = {
  path: { title: "Page", counts: "pageviews" },
  entry_path: { title: "Entry page", counts: "visits" },
  exit_path: { title: "Exit page", counts: "visits" },
  host: { title: "Host", counts: "pageviews" },
  source: { title: "Source", missing },
  channel: { title: "Channel", missing },
  referrer_host: { title: "Referring host" },
  referrer: { title: "Referrer" },
  utm_campaign: { title: "UTM campaign" },
  utm_source: { title: "UTM source" },
  utm_medium: { title: "UTM medium" },
  utm_term: { title: "UTM term" },
  utm_content: { title: "UTM content" },
  country: { title: "Country", missing, label: format.countryName },
  region: { title: "Region", missing },
  city: { title: "City", missing },
  language: { title: "Language", missing, label: format.languageName },
  browser: { title: "Browser", missing },
  browser_version: { title: "Browser version", missing },
  os: { title: "System", missing },
  os_version: { title: "System version", missing },
  device: { title: "Device", missing, label: format.capitalized },
  screen: { title: "Screen", missing },
  event: { title: "Event", counts: "events" },
  prop: { title: "Prop", counts: "events" },
  goal: { title: "Goal" },
  sensor: { title: "Sensor", counts: "pageviews" },
  weekday: { title: "Weekday", label: (day) => WEEKDAYS[Number(day) - 1] ?? day },
  hour_of_day: { title: "Hour of day", label: (hour) => `${hour.padStart(2, "0")}:00` },
};

export const PROP_PREFIX = "props.";
export const TRAIT_PREFIX = "traits.";

export function dimensionOf(name: string): Dimension {
  if (Object.hasOwn(DIMENSIONS, name)) return DIMENSIONS[name] as Dimension;
  if (name.startsWith(TRAIT_PREFIX)) return { title: `Trait: ${name.slice(TRAIT_PREFIX.length)}` };
  return { title: name.replace(PROP_PREFIX, ""), counts: "events" };
}

export function valueLabel(name: string, value: string | null): string {
  const { label, missing = "None" } = dimensionOf(name);
  return value === null ? missing : (label?.(value) ?? value);
}

export const METRICS: Record<
  Metric,
  { title: string; format: format.Format; lessIsBetter?: true }
> = {
  visitors: { title: "Visitors", format: format.count },
  visits: { title: "Visits", format: format.count },
  pageviews: { title: "Page views", format: format.count },
  events: { title: "Events", format: format.count },
  views_per_visit: { title: "Views per visit", format: format.ratio },
  bounce_rate: { title: "Bounce rate", format: format.percent, lessIsBetter: true },
  avg_visit_seconds: { title: "Visit length", format: format.duration },
};
