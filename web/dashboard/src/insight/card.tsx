// A card with one report under the URL's period and filters, and that report's CSV.
import type { ComponentChildren } from "preact";
import type { Params } from "../lib/api";
import { choice, hrefWith, Link, navigate } from "../lib/location";
import { valueLabel } from "../reports/dimensions";
import { hrefFiltered } from "../reports/filters";
import { useScope } from "../reports/scope";
import { useReport } from "../site/context";
import { Download } from "../ui/download";
import { Select } from "../ui/form";
import { Await } from "../ui/states";
import type { Column } from "../ui/table";

interface Props<Row> {
  title: string;
  report: string;
  params?: Params;
  /** Milliseconds between reloads, where the period does not decide it. */
  every?: number;
  controls?: ComponentChildren;
  /** Stands between the header and the rows. */
  lead?: ComponentChildren;
  empty: ComponentChildren;
  children: (rows: Row[]) => ComponentChildren;
}

export function ReportCard<Row>({ title, report, params, ...parts }: Props<Row>) {
  const scope = useScope();
  const all = { ...scope.params, ...params };
  const loaded = useReport<Row>(report, all, parts.every ?? scope.every);
  return (
    <section class="card panel insight" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="actions">
          {parts.controls}
          <Download report={report} params={{ ...all, top: null, skip: null, periods: null }} />
        </div>
      </header>
      {parts.lead}
      <Await loaded={loaded} height={220}>
        {(rows) => (rows.length ? parts.children(rows) : parts.empty)}
      </Await>
    </section>
  );
}

/** A choice that the URL holds under `key`, and its menu. It is `usual`, or else the first, by default. */
export function urlChoice(key: string, label: string, labels: Record<string, string>, usual = "") {
  const value = choice(key, Object.keys(labels)) ?? (usual || Object.keys(labels)[0] || "");
  const change = (next: string) => navigate(hrefWith({ [key]: next, page: null }));
  const menu = (
    <Select class="quiet" label={label} value={value} labels={labels} onChange={change} />
  );
  return [value, menu] as const;
}

/** The first column of a table by a dimension. Each value is a link that filters by it. */
export function valueColumn(dimension: string, title: string): Column<{ value: string | null }> {
  const cell = ({ value }: { value: string | null }) => (
    <Link
      href={hrefFiltered({ dimension, operator: "is", values: [value] })}
      title={valueLabel(dimension, value)}
    >
      {valueLabel(dimension, value)}
    </Link>
  );
  return { title, cell };
}

export const numberColumn = <Row,>(
  title: string,
  cell: Column<Row>["cell"],
  more = "",
): Column<Row> => ({
  title,
  cell,
  class: `number ${more}`,
});
