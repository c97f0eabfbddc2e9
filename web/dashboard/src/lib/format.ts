// Numbers and dates as text. Dates are the site's wall clock, so they never meet the browser's zone.

const NONE = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export type Format = (value: number | null) => string;

const orNone =
  (format: (value: number) => string): Format =>
  (value) =>
    value == null ? NONE : format(value);

export const count = orNone((value) => whole.format(value));
export const compact = orNone((value) => short.format(value));
export const ratio = orNone((value) => value.toFixed(2));
export const percent = orNone(
  (value) => `${(value * 100).toFixed(value > 0 && value < 0.0995 ? 1 : 0)}%`,
);

/** For rates, whose small differences matter. */
export const rate = orNone((value) => `${(value * 100).toFixed(1)}%`);

/** A sum given as text keeps all its digits. A visitor can send any text as the currency. */
export function money(sum: number | string, currency: string | null): string {
  const known = !!currency && /^[A-Z]{3}$/.test(currency);
  const style = known ? ({ style: "currency", currency } as const) : {};
  const text = new Intl.NumberFormat("en", { ...style, maximumFractionDigits: 8 }).format(
    sum as number,
  );
  return known || !currency ? text : `${text} ${currency}`;
}

export const duration = orNone((value) => {
  const seconds = Math.round(value);
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
});

export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A date or timestamp without a zone, held in a Date as if it were UTC. */
export const wallClock = (text: string): Date =>
  new Date(text.includes("T") ? `${text}Z` : `${text}T00:00Z`);

function dateFormat(options: Intl.DateTimeFormatOptions): (text: string) => string {
  const format = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (text) => format.format(wallClock(text));
}

export const clock = dateFormat({ hour: "2-digit", minute: "2-digit" });
export const dayMonth = dateFormat({ day: "numeric", month: "short" });
export const date = dateFormat({ day: "numeric", month: "short", year: "numeric" });
export const weekdayDate = dateFormat({
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
});
export const month = dateFormat({ month: "short", year: "numeric" });
export const year = dateFormat({ year: "numeric" });
export const dayAndClock = (text: string): string => `${dayMonth(text)}, ${clock(text)}`;

export function dateRange(first: string, last: string): string {
  if (first === last) return weekdayDate(first);
  return `${year(first) === year(last) ? dayMonth(first) : date(first)} – ${date(last)}`;
}

function displayName(type: "region" | "language"): (code: string) => string {
  const names = new Intl.DisplayNames("en", { type, languageDisplay: "standard" });
  return (code) => {
    try {
      return names.of(code) ?? code;
    } catch {
      // A visitor can send any text as a code.
      return code;
    }
  };
}

export const countryName = displayName("region");
export const languageName = displayName("language");
export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
