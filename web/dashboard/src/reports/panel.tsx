// A card with the top rows of one of a few related dimensions.
import { percent } from "../lib/format";
import { hrefWith, Link, navigate, query } from "../lib/location";
import type { BreakdownRow } from "../lib/types";
import { useReport } from "../site/context";
import { Download } from "../ui/download";
import { Select } from "../ui/form";
import { Icon } from "../ui/icon";
import { Await, Empty } from "../ui/states";
import { dimensionOf, PROP_PREFIX } from "./dimensions";
import { List, listed, metricColumn } from "./list";
import { useScope } from "./scope";

export interface PanelSpec {
  /** The URL parameter that holds its chosen dimension. */
  id: string;
  title: string;
  /** Dimensions by their short titles: as tabs, and in a menu after them. */
  tabs: Record<string, string>;
  more?: Record<string, string>;
}

const ROWS = 8;

export function Panel({
  id,
  title,
  tabs,
  more,
  visitors,
}: PanelSpec & { visitors?: number | null }) {
  const asked = query().get(id) ?? "";
  const isProp = "prop" in tabs && asked.startsWith(PROP_PREFIX);
  const dimension =
    isProp || Object.hasOwn({ ...tabs, ...more }, asked) ? asked : (Object.keys(tabs)[0] as string);
  const inMenu = !!more && dimension in more;
  return (
    <section class="card panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <nav aria-label={title}>
          {Object.entries(tabs).map(([name, label]) => (
            <Link
              key={name}
              href={hrefWith({ [id]: name })}
              current={name === (isProp ? "prop" : dimension)}
            >
              {label}
            </Link>
          ))}
          {more && (
            <Select
              class={inMenu ? "quiet chosen" : "quiet"}
              label={`More of ${title}`}
              value={inMenu ? dimension : ""}
              labels={inMenu ? more : { "": "More", ...more }}
              onChange={(name) => navigate(hrefWith({ [id]: name }))}
            />
          )}
        </nav>
      </header>
      <TopRows key={dimension} dimension={dimension} visitors={visitors} />
    </section>
  );
}

function TopRows({ dimension, visitors }: { dimension: string; visitors?: number | null }) {
  const { params, every } = useScope();
  const report = useReport<BreakdownRow>(
    "breakdown",
    { ...params, dimension, top: ROWS + 1 },
    every,
  );
  const { counts } = dimensionOf(dimension);
  const share = {
    title: "Share",
    class: "number muted",
    cell: (row: BreakdownRow) => percent(visitors ? (row.visitors ?? 0) / visitors : null),
  };
  return (
    <Await loaded={report} height={330}>
      {(all) => {
        const rows = listed(dimension, all).slice(0, ROWS);
        if (!rows.length) return <Empty title="Nothing in this period">{HINTS[dimension]}</Empty>;
        return (
          <>
            <List
              dimension={dimension}
              rows={rows}
              columns={[counts ? metricColumn(counts, "muted") : share]}
            />
            <footer>
              <Link class="quiet" href={hrefWith({ list: dimension })}>
                <Icon name="expand" /> Details
              </Link>
              <Download report="breakdown" params={{ ...params, dimension }} />
            </footer>
          </>
        );
      }}
    </Await>
  );
}

const HINTS: Record<string, string> = {
  event: 'Send one from a page with footfall.track("Signup").',
  prop: 'Props come with events: footfall.track("Signup", {plan: "team"}).',
  utm_campaign: "Campaigns come from links with ?utm_campaign= in them.",
};
