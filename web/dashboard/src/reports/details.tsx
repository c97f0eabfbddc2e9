// A whole breakdown, to search and page through.
import { dateRange } from "../lib/format";
import { hrefWith, navigate } from "../lib/location";
import type { BreakdownRow } from "../lib/types";
import { useReport } from "../site/context";
import { Dialog } from "../ui/dialog";
import { Download } from "../ui/download";
import { Pager, paging, Search } from "../ui/paging";
import { Await, Empty } from "../ui/states";
import { dimensionOf, valueLabel } from "./dimensions";
import { NO_LIST } from "./filters";
import { CHANGE_COLUMN, List, listed, metricColumn } from "./list";
import { useScope } from "./scope";

export function Details({ dimension }: { dimension: string }) {
  const { period, params } = useScope();
  const { title, counts, label } = dimensionOf(dimension);
  const pages = paging(50);
  const { search, skip, top } = pages.params;
  // The database knows "DE" and not "Germany". Such lists are short, so they are searched here.
  const whole = { ...params, dimension, compare: period.compare, search: label ? null : search };
  const report = useReport<BreakdownRow>("breakdown", label ? whole : { ...whole, skip, top });
  const matches = ({ value }: BreakdownRow) =>
    `${value} ${valueLabel(dimension, value)}`.toLowerCase().includes(search.toLowerCase());
  const columns = [
    ...(period.compare ? [CHANGE_COLUMN] : []),
    metricColumn("visits", "optional"),
    metricColumn(counts === "events" ? counts : "pageviews", "optional"),
    metricColumn("bounce_rate", "optional"),
    metricColumn("avg_visit_seconds", "optional"),
  ];
  return (
    <Dialog
      wide
      title={`${title}: ${dateRange(period.from, period.to)}`}
      onClose={() => navigate(hrefWith(NO_LIST))}
    >
      <div class="toolbar">
        <Search label="Search" />
        <Download report="breakdown" params={whole} />
      </div>
      <Await loaded={report} height={300}>
        {(found) => {
          const page = label ? found.filter(matches).slice(skip, skip + top) : found;
          const rows = listed(dimension, page.slice(0, pages.size));
          return (
            <>
              {rows.length ? (
                <List dimension={dimension} rows={rows} columns={columns} />
              ) : (
                <Empty title="Nothing found" />
              )}
              <Pager paging={pages} rows={page.length} />
            </>
          );
        }}
      </Await>
    </Dialog>
  );
}
