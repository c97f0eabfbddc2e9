import { countryName, dayAndClock, duration } from "../lib/format";
import { useReport } from "../site/context";
import { Download } from "../ui/download";
import { Pager, paging, Search } from "../ui/paging";
import { Heading } from "../ui/section";
import { Await, Empty } from "../ui/states";
import { type Column, Table } from "../ui/table";

interface Visit {
  started: string;
  seconds: number;
  paths: string[];
  bucket: number | null;
  source: string | null;
  country: string | null;
  browser: string | null;
  os: string | null;
}

/** A robot that passed for a person can leave a trail of thousands. */
const LONGEST_TRAIL = 30;

const lines = (first: string | null, ...rest: (string | null | false)[]) => (
  <>
    {first ?? "Unknown"}
    <small>{rest.filter(Boolean).join(" · ")}</small>
  </>
);

const trail = ({ paths }: Visit) => (
  <ol class="trail">
    {paths.slice(0, LONGEST_TRAIL).map((path, index) => (
      <li key={index}>
        <span title={path}>{path}</span>
      </li>
    ))}
    {paths.length > LONGEST_TRAIL && <li class="muted">{paths.length - LONGEST_TRAIL} more</li>}
  </ol>
);

const COLUMNS: Column<Visit>[] = [
  {
    title: "Started",
    class: "narrow",
    cell: (visit) =>
      lines(
        dayAndClock(visit.started),
        duration(visit.seconds),
        visit.bucket !== null && `bucket ${visit.bucket}`,
      ),
  },
  { title: "Pages", cell: trail },
  { title: "Source", class: "narrow optional", cell: (visit) => visit.source },
  {
    title: "Visitor",
    class: "narrow optional",
    cell: (visit) => lines(visit.country && countryName(visit.country), visit.browser, visit.os),
  },
];

export function Visits() {
  const pages = paging(25);
  const visits = useReport<Visit>("visits", pages.params, pages.page === 1 ? 10_000 : undefined);
  return (
    <>
      <Heading title="Recent visits" about="Today's and yesterday's, with their pages in order.">
        <Search label="Search pages and sources" />
        <Download report="visits" params={{ search: pages.params.search }} />
      </Heading>
      <div class="card">
        <Await loaded={visits} height={300}>
          {(rows) => (
            <>
              {rows.length ? (
                <Table label="Recent visits" columns={COLUMNS} rows={rows.slice(0, pages.size)} />
              ) : (
                <Empty title="No visits found" />
              )}
              <Pager paging={pages} rows={rows.length} />
            </>
          )}
        </Await>
      </div>
    </>
  );
}
