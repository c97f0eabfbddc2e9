// Single ids and their traits, which a share link does not reach.
import { count, dayAndClock } from "../lib/format";
import { hrefWith, navigate, query } from "../lib/location";
import type { BreakdownRow } from "../lib/types";
import { TRAIT_PREFIX } from "../reports/dimensions";
import { filtersJson } from "../reports/filters";
import { List, metricColumn } from "../reports/list";
import { useScope } from "../reports/scope";
import { useTraits } from "../reports/traits";
import { useReport } from "../site/context";
import { Select } from "../ui/form";
import { Pager, paging } from "../ui/paging";
import { Empty } from "../ui/states";
import { Table } from "../ui/table";
import { numberColumn, ReportCard, urlChoice } from "./card";

interface Loyal {
  visitor: string;
  days: number;
  visits: number;
  pageviews: number;
  last_seen: string;
  traits: Record<string, unknown> | null;
}

const who = ({ visitor, traits }: Loyal) => (
  <>
    {Object.entries(traits ?? {}).map(([key, value]) => (
      <span key={key} class="trait">
        <span class="muted">{key}</span> {String(value)}
      </span>
    ))}
    <small title="footfall.visitor_number() of the id">{visitor}</small>
  </>
);

/** "Saw this page three times and never bought", as a filter. */
function behaviour(): object {
  const [path, times, goal] = ["saw", "times", "never"].map((key) => query().get(key));
  const has = {
    ...(path && { path, at_least: Number(times) || 1 }),
    ...(goal && { not: { goal } }),
  };
  return path || goal ? { visitor_has: has } : {};
}

function Behaviour() {
  const goals = useReport<{ goal: string }>("goals").data ?? [];
  const set = (key: string, value: string) =>
    navigate(hrefWith({ [key]: value.trim() || null, page: null }));
  const field = (key: string) => ({
    defaultValue: query().get(key) ?? "",
    onChange: (event: Event) => set(key, (event.currentTarget as HTMLInputElement).value),
  });
  return (
    <p class="actions sentence">
      Who saw <input aria-label="Page seen" placeholder="any page" {...field("saw")} />
      at least{" "}
      <input aria-label="Times" type="number" min={1} placeholder="1" {...field("times")} />
      times, and never reached
      <Select
        label="Goal not reached"
        value={query().get("never") ?? ""}
        labels={{
          "": "(choose a goal)",
          ...Object.fromEntries(goals.map(({ goal }) => [goal, goal])),
        }}
        onChange={(goal) => set("never", goal)}
      />
    </p>
  );
}

export function LoyalVisitors() {
  const pages = paging(10);
  const filters = filtersJson(useScope().filters, behaviour());
  return (
    <ReportCard<Loyal>
      title="Loyal visitors"
      report="loyal_visitors"
      params={{ ...pages.params, filters }}
      lead={<Behaviour />}
      empty={<Empty title="No such visitor with an id in this period" />}
    >
      {(rows) => (
        <>
          <Table<Loyal>
            label="Loyal visitors"
            rows={rows.slice(0, pages.size)}
            columns={[
              { title: "Visitor", cell: who },
              numberColumn("Days", (row) => count(row.days)),
              numberColumn("Visits", (row) => count(row.visits)),
              numberColumn("Page views", (row) => count(row.pageviews), "optional"),
              numberColumn("Last seen", (row) => dayAndClock(row.last_seen), "optional muted"),
            ]}
          />
          <Pager paging={pages} rows={rows.length} />
        </>
      )}
    </ReportCard>
  );
}

export function Traits() {
  const keys = useTraits();
  const [trait, menu] = urlChoice(
    "trait",
    "Trait",
    Object.fromEntries(keys.map((key) => [key, key])),
  );
  if (!trait) return null;
  const dimension = TRAIT_PREFIX + trait;
  return (
    <ReportCard<BreakdownRow>
      key={trait}
      title="Traits"
      report="breakdown"
      params={{ dimension, top: 11 }}
      controls={menu}
      empty={<Empty title="Nothing in this period" />}
    >
      {(rows) => (
        <List
          dimension={dimension}
          rows={rows.filter(({ value }) => value !== null)}
          columns={[metricColumn("visits", "muted")]}
        />
      )}
    </ReportCard>
  );
}
