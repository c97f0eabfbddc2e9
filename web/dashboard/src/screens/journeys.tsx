import { numberColumn, ReportCard, urlChoice } from "../insight/card";
import { count, rate } from "../lib/format";
import { hrefWith, Link, navigate, query } from "../lib/location";
import type { BreakdownRow } from "../lib/types";
import { useScope } from "../reports/scope";
import { Toolbar } from "../reports/toolbar";
import { useReport } from "../site/context";
import { Pager, paging } from "../ui/paging";
import { Heading } from "../ui/section";
import { Empty } from "../ui/states";
import { Table } from "../ui/table";

interface Journey {
  paths: string[];
  visits: number;
  share: number;
  /** Whether the visit ends there or, looking back, starts there. */
  complete: boolean;
}

const DEPTHS = Object.fromEntries(
  [1, 2, 3, 4, 5, 6, 7, 8].map((steps) => [steps, steps > 1 ? `${steps} steps` : "1 step"]),
);

export function Journeys() {
  const path = query().get("path");
  const [direction, directions] = urlChoice("direction", "Direction", {
    after: "Onwards",
    before: "Backwards",
  });
  const [depth, depths] = urlChoice("depth", "Depth", DEPTHS, "3");
  const pages = paging(15);
  const after = direction === "after";
  const trail = ({ paths, complete }: Journey) => (
    <ol class="trail">
      {complete && !after && <li class="muted">Entry</li>}
      {paths.map((each, index) => (
        <li key={index}>
          <span title={each} class={each === path ? "chosen" : undefined}>
            <Link href={hrefWith({ path: each, page: null })}>{each}</Link>
          </span>
        </li>
      ))}
      {complete && after && <li class="muted">Exit</li>}
    </ol>
  );
  const whole = after ? "From the start of visits" : "Up to the end of visits";
  return (
    <>
      <Heading
        title="Journeys"
        about="The commonest ways to and from a page. Click a page to follow it."
      >
        <PageField path={path} />
      </Heading>
      <Toolbar compares={false} />
      <ReportCard<Journey>
        title={path ? `${after ? "After" : "Before"} ${path}` : whole}
        report="journeys"
        params={{ path, direction, depth, ...pages.params }}
        controls={[directions, depths]}
        empty={
          <Empty title="No journeys in this period">{path && `No visit included ${path}.`}</Empty>
        }
      >
        {(rows) => (
          <>
            <Table<Journey>
              label="Journeys"
              rows={rows.slice(0, pages.size)}
              columns={[
                { title: "Pages", cell: trail },
                numberColumn("Visits", (row) => count(row.visits), "fixed"),
                numberColumn("Share", (row) => rate(row.share), "fixed muted"),
              ]}
            />
            <Pager paging={pages} rows={rows.length} />
          </>
        )}
      </ReportCard>
    </>
  );
}

function PageField({ path }: { path: string | null }) {
  const known = useReport<BreakdownRow>("breakdown", {
    ...useScope().params,
    dimension: "path",
    top: 250,
  });
  return (
    <>
      <input
        key={path}
        type="search"
        class="search"
        list="known-pages"
        aria-label="Page"
        placeholder="A page, as /pricing"
        defaultValue={path ?? ""}
        onChange={({ currentTarget }) =>
          navigate(hrefWith({ path: currentTarget.value.trim() || null, page: null }))
        }
      />
      <datalist id="known-pages">
        {known.data?.map(({ value }) => value && <option key={value} value={value} />)}
      </datalist>
    </>
  );
}
