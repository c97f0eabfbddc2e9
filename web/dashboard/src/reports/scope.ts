import { query } from "../lib/location";
import { useSite } from "../site/context";
import { currentFilters, filtersJson } from "./filters";
import { currentPeriod } from "./period";

/** The part of the URL's query that goes along from one screen of reports to another. */
export function scopeQuery(): string {
  const kept = [...query()].filter(([key]) => /^(period|from|to|compare)$|\./.test(key));
  return kept.length ? `?${new URLSearchParams(kept)}` : "";
}

/** The period and filters in the URL, and the same as every report's parameters. */
export function useScope() {
  const site = useSite();
  const period = currentPeriod(site);
  const filters = currentFilters();
  return {
    period,
    filters,
    params: { from: period.from, to: period.to, filters: filtersJson(filters) },
    /** How often a report reloads. Days that are over hardly change. */
    every: period.to < site.today ? undefined : period.days === 1 ? 5000 : 30_000,
  };
}
