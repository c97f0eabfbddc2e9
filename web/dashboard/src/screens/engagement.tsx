import { numberColumn, ReportCard } from "../insight/card";
import { useDimension } from "../insight/dimension-choice";
import { count, duration, percent, plural } from "../lib/format";
import { useScope } from "../reports/scope";
import { Toolbar } from "../reports/toolbar";
import { useReport } from "../site/context";
import { Heading } from "../ui/section";
import { Stat } from "../ui/stat";
import { Empty } from "../ui/states";
import { shareOfMost, Table } from "../ui/table";

interface Measured {
  value: string | null;
  pageviews: number;
}

interface Engaged extends Measured {
  avg_engaged_seconds: number | null;
  avg_scroll_depth: number | null;
}

/** Each with the most that is good, and the most that is not yet poor. */
const VITALS = {
  lcp: { about: "Largest contentful paint", good: 2500, fair: 4000 },
  inp: { about: "Interaction to next paint", good: 200, fair: 500 },
  cls: { about: "Cumulative layout shift", good: 0.1, fair: 0.25 },
  fcp: { about: "First contentful paint", good: 1800, fair: 3000 },
  ttfb: { about: "Time to first byte", good: 800, fair: 1800 },
};
type Vital = keyof typeof VITALS;
type Vitals = Measured & Record<Vital, number | null>;
const NAMES = Object.keys(VITALS) as Vital[];

function reading(vital: Vital, value: number | null): string {
  if (value === null) return "–";
  if (vital === "cls") return value.toFixed(2);
  return value < 1000 ? `${count(value)} ms` : `${(value / 1000).toFixed(2)} s`;
}

function grade(vital: Vital, value: number | null): string {
  if (value === null) return "";
  return value <= VITALS[vital].good ? "good" : value <= VITALS[vital].fair ? "fair" : "poor";
}

const depth = (row: Engaged) =>
  percent(row.avg_scroll_depth === null ? null : row.avg_scroll_depth / 100);
const MEASURED = numberColumn<Measured>(
  "Measured",
  (row) => count(row.pageviews),
  "optional muted",
);

const unmeasured = (attribute: string) => (
  <Empty title="Nothing was measured in this period">
    Add a second script tag for <code>/addons.js</code>, with <code>{attribute}</code>.
  </Empty>
);

export function Engagement() {
  return (
    <>
      <Heading
        title="Engagement"
        about="How long pages are read, how far down, and how fast they feel."
      />
      <Toolbar compares={false} />
      <Reading />
      <WebVitals />
    </>
  );
}

function Reading() {
  const { params, every } = useScope();
  const { dimension, menu, column } = useDimension("by", "path");
  const total = useReport<Engaged>("engagement", params, every).data?.[0];
  return (
    <ReportCard<Engaged>
      key={dimension}
      title="Reading"
      report="engagement"
      params={{ dimension, top: 10 }}
      controls={menu}
      lead={
        !!total?.pageviews && (
          <div class="stats">
            <Stat label="Engaged time" value={duration(total.avg_engaged_seconds)}>
              a page view
            </Stat>
            <Stat label="Scroll depth" value={depth(total)}>
              on average
            </Stat>
            <Stat label="Measured" value={count(total.pageviews)}>
              page views
            </Stat>
          </div>
        )
      }
      empty={unmeasured("data-engagement")}
    >
      {(rows) => (
        <Table<Engaged>
          label="Reading"
          rows={rows}
          share={shareOfMost(rows, (row) => row.pageviews)}
          columns={[
            column,
            MEASURED,
            numberColumn("Time", (row) => duration(row.avg_engaged_seconds)),
            numberColumn("Depth", depth),
          ]}
        />
      )}
    </ReportCard>
  );
}

function WebVitals() {
  const { params, every } = useScope();
  const { dimension, menu, column } = useDimension("vitals", "path");
  const total = useReport<Vitals>("web_vitals", params, every).data?.[0];
  const vitalColumn = (vital: Vital, index: number) =>
    numberColumn<Vitals>(
      vital.toUpperCase(),
      (row) => (
        <span class={`grade ${grade(vital, row[vital])}`} title={grade(vital, row[vital])}>
          {reading(vital, row[vital])}
        </span>
      ),
      index < 2 ? "" : "optional",
    );
  return (
    <ReportCard<Vitals>
      key={dimension}
      title="Web vitals"
      report="web_vitals"
      params={{ dimension, top: 10 }}
      controls={menu}
      lead={
        !!total?.pageviews && (
          <>
            <small>The 75th percentile of {plural(total.pageviews, "page view")}</small>
            <div class="stats">
              {NAMES.map((vital) => (
                <Stat key={vital} label={vital.toUpperCase()} value={reading(vital, total[vital])}>
                  <span class="optional">{VITALS[vital].about}: </span>
                  <span class={`grade total ${grade(vital, total[vital])}`}>
                    {grade(vital, total[vital])}
                  </span>
                </Stat>
              ))}
            </div>
          </>
        )
      }
      empty={unmeasured("data-vitals")}
    >
      {(rows) => (
        <Table<Vitals>
          label="Web vitals"
          rows={rows}
          share={shareOfMost(rows, (row) => row.pageviews)}
          columns={[column, MEASURED, ...NAMES.map(vitalColumn)]}
        />
      )}
    </ReportCard>
  );
}
