// A breakdown as rows with bars. Each row is a link that filters by it.
import { hrefWith, Link } from "../lib/location";
import type { BreakdownRow, Metric } from "../lib/types";
import { Change } from "../ui/stat";
import { type Column, shareOfMost, Table } from "../ui/table";
import { dimensionOf, METRICS, PROP_PREFIX, valueLabel } from "./dimensions";
import { hrefFiltered, NO_LIST } from "./filters";

/** Without the row of hits that have no campaign, event or the like, which would dwarf the rest. */
export const listed = (dimension: string, rows: BreakdownRow[]): BreakdownRow[] =>
  rows.filter(({ value }) => value !== null || dimensionOf(dimension).missing);

function rowHref(dimension: string, value: string | null): string {
  // A prop's key leads to its values.
  if (dimension === "prop") return hrefWith({ ...NO_LIST, events: PROP_PREFIX + value });
  return hrefFiltered({ dimension, operator: "is", values: [value] });
}

export const metricColumn = (metric: Metric, more = ""): Column<BreakdownRow> => ({
  title: METRICS[metric].title,
  class: `number ${more}`,
  cell: (row) => METRICS[metric].format(row[metric]),
});

export const CHANGE_COLUMN: Column<BreakdownRow> = {
  title: "Change",
  class: "number",
  cell: (row) => <Change now={row.visitors} before={row.previous_visitors} />,
};

interface Props {
  dimension: string;
  rows: BreakdownRow[];
  columns: Column<BreakdownRow>[];
}

export function List({ dimension, rows, columns }: Props) {
  const { title } = dimensionOf(dimension);
  const name = ({ value }: BreakdownRow) => (
    <Link
      href={rowHref(dimension, value)}
      title={valueLabel(dimension, value)}
      class={value === null ? "muted" : undefined}
    >
      {dimension === "country" && value && (
        <span class="code" aria-hidden="true">
          {value}
        </span>
      )}
      {valueLabel(dimension, value)}
    </Link>
  );
  return (
    <Table
      label={title}
      rows={rows}
      share={shareOfMost(rows, (row) => row.visitors)}
      columns={[{ title, cell: name }, metricColumn("visitors"), ...columns]}
    />
  );
}
