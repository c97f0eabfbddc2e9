// The period's totals, and the chosen one of them over time.
import type { Loaded } from "../lib/api";
import * as format from "../lib/format";
import { choice, hrefWith, navigate } from "../lib/location";
import type { Metric, SeriesRow, Totals } from "../lib/types";
import { useReport, useSite } from "../site/context";
import { Chart } from "../ui/chart";
import { Download } from "../ui/download";
import { Select } from "../ui/form";
import { Change, Stat } from "../ui/stat";
import { Await } from "../ui/states";
import { METRICS } from "./dimensions";
import { addDays, daysParams, monthEnd } from "./period";
import { useScope } from "./scope";

interface Step {
  /** The lengths of period, in days, for which it is offered, and up to which it is the default. */
  offered: [number, number];
  usual: number;
  tick: (period: string) => string;
  label: (period: string) => string;
  lastDay?: (first: string) => string;
  strides?: number[];
}

const STEPS = {
  minute: {
    offered: [1, 1],
    usual: 0,
    strides: [60, 120, 180, 240, 360, 720],
    tick: format.clock,
    label: format.dayAndClock,
  },
  hour: { offered: [1, 31], usual: 2, tick: format.clock, label: format.dayAndClock },
  day: {
    offered: [2, 1100],
    usual: 100,
    strides: [1, 2, 3, 7, 14, 28, 56, 112, 224, 448],
    tick: format.dayMonth,
    label: format.weekdayDate,
    lastDay: (first) => first,
  },
  week: {
    offered: [14, 3700],
    usual: 200,
    tick: format.dayMonth,
    label: (period) => `Week of ${format.date(period)}`,
    lastDay: (first) => addDays(first, 6),
  },
  month: {
    offered: [58, Infinity],
    usual: 3700,
    tick: format.month,
    label: format.month,
    lastDay: monthEnd,
  },
  year: {
    offered: [366, Infinity],
    usual: Infinity,
    tick: format.year,
    label: format.year,
    lastDay: (first) => monthEnd(first, 11),
  },
} satisfies Record<string, Step>;
type StepName = keyof typeof STEPS;

function useMetrics(): { shown: Metric[]; metric: Metric } {
  // Among events alone there are no page views to count.
  const onEvents = useScope().filters.some(
    ({ dimension, operator, values }) => dimension === "event" && operator !== "not" && values[0],
  );
  const counted: Metric[] = onEvents ? ["events"] : ["pageviews", "views_per_visit"];
  const shown: Metric[] = ["visitors", "visits", ...counted, "bounce_rate", "avg_visit_seconds"];
  return { shown, metric: choice("metric", shown) ?? "visitors" };
}

interface Props {
  summary: Loaded<Totals[]>;
}

export function Trend({ summary }: Props) {
  return (
    <section class="card" aria-label="Totals">
      <Summary summary={summary} />
      <Series />
    </section>
  );
}

function Summary({ summary }: Props) {
  const { today } = useSite();
  const { period, params, every } = useScope();
  const { shown, metric } = useMetrics();
  // A day under way is compared with yesterday up to the same time, or it would always look poor.
  const soFar = period.from === today && period.to === today && period.compare === "previous";
  const yesterday = useReport<Totals>(
    "yesterday_so_far",
    soFar ? { filters: params.filters } : null,
    every,
  );
  return (
    <Await loaded={summary} height={106}>
      {([totals]) =>
        totals && (
          <>
            <div class="stats">
              {shown.map((name) => {
                const { title, format, lessIsBetter } = METRICS[name];
                const before = soFar ? yesterday.data?.[0]?.[name] : totals[`previous_${name}`];
                return (
                  <Stat
                    key={name}
                    label={title}
                    value={format(totals[name])}
                    href={hrefWith({ metric: name })}
                    current={name === metric}
                  >
                    <Change now={totals[name]} before={before} lessIsBetter={lessIsBetter} />
                    {!!before && (
                      <span class="before" title={soFar ? "Yesterday by this time" : undefined}>
                        {" "}
                        from {format(before)}
                      </span>
                    )}
                  </Stat>
                );
              })}
            </div>
            {totals.imported && (
              <p class="imported muted">Includes imported totals, which filters leave out.</p>
            )}
          </>
        )
      }
    </Await>
  );
}

function Series() {
  const { today } = useSite();
  const { period, params, every } = useScope();
  const { metric } = useMetrics();
  const names = Object.keys(STEPS) as StepName[];
  const offered = names.filter((name) => {
    const [least, most] = STEPS[name].offered;
    return period.days >= least && period.days <= most;
  });
  const stepName =
    choice("step", offered) ?? names.find((name) => period.days <= STEPS[name].usual) ?? "year";
  const step: Step = STEPS[stepName];
  const request = { ...params, step: stepName, compare: period.compare };
  const series = useReport<SeriesRow>("timeseries", request, every);
  // Many hours are labelled by their days.
  const { tick, strides }: Pick<Step, "tick" | "strides"> =
    stepName === "hour" && period.days > 2
      ? { tick: format.dayMonth, strides: [24, 48, 72, 168, 336] }
      : step;

  const zoom = (row?: SeriesRow) => {
    const first = row?.period.slice(0, 10);
    const last = first && step.lastDay?.(first);
    if (first && last) navigate(hrefWith(daysParams([first, last < today ? last : today])));
  };
  return (
    <Await loaded={series} height={330}>
      {(rows) => (
        <Chart
          title={`${METRICS[metric].title} by ${stepName}`}
          ticks={rows.map((row) => tick(row.period))}
          strides={strides}
          format={METRICS[metric].format}
          unfinished={period.to >= today}
          current={{
            name: format.dateRange(period.from, period.to),
            values: rows.map((row) => (row.to_come ? null : row[metric])),
            labels: rows.map((row) => step.label(row.period)),
          }}
          previous={
            period.compare && {
              name: period.compare === "year" ? "A year before" : "Previous period",
              values: rows.map((row) => row[`previous_${metric}`]),
              labels: rows.map((row) =>
                row.previous_period ? step.label(row.previous_period) : "",
              ),
            }
          }
          onPick={step.lastDay && ((index) => zoom(rows[index]))}
        >
          <Select
            class="quiet"
            label="Step"
            value={stepName}
            labels={Object.fromEntries(offered.map((name) => [name, `By ${name}`]))}
            onChange={(name) => navigate(hrefWith({ step: name }))}
          />
          <Download report="timeseries" params={request} />
        </Chart>
      )}
    </Await>
  );
}
