import { query } from "../lib/location";
import type { Totals } from "../lib/types";
import { Details } from "../reports/details";
import { WorldMap } from "../reports/map";
import { Panel, type PanelSpec } from "../reports/panel";
import { useScope } from "../reports/scope";
import { Toolbar } from "../reports/toolbar";
import { Trend } from "../reports/trend";
import { useReport, useSite } from "../site/context";
import { FirstHit } from "../site/script-tag";
import { Empty } from "../ui/states";

const PANELS: (PanelSpec | "map")[] = [
  {
    id: "sources",
    title: "Sources",
    tabs: { source: "Sources", channel: "Channels", utm_campaign: "Campaigns" },
    more: {
      referrer: "Referrers",
      referrer_host: "Hosts",
      utm_source: "UTM sources",
      utm_medium: "UTM media",
      utm_term: "UTM terms",
      utm_content: "UTM contents",
      sensor: "Sensors",
    },
  },
  {
    id: "pages",
    title: "Pages",
    tabs: { path: "Top", entry_path: "Entries", exit_path: "Exits", host: "Hosts" },
  },
  {
    id: "places",
    title: "Places",
    tabs: { country: "Countries", region: "Regions", city: "Cities", language: "Languages" },
  },
  "map",
  {
    id: "devices",
    title: "Devices",
    tabs: { browser: "Browsers", os: "Systems", device: "Kinds" },
    more: { screen: "Screens", browser_version: "Browser versions", os_version: "System versions" },
  },
  {
    id: "events",
    title: "Activity",
    tabs: { event: "Events", prop: "Props", weekday: "Weekdays", hour_of_day: "Hours" },
  },
];

export function Reports() {
  const waiting = useSite().first_day === null;
  const { period, params, every } = useScope();
  const summary = useReport<Totals>(
    "summary",
    waiting ? null : { ...params, compare: period.compare },
    every,
  );
  const list = query().get("list");
  if (waiting) return <FirstHit />;
  // A faulty filter or period fails every report, and saying so once is enough.
  if (summary.error?.status === 400)
    return (
      <>
        <Toolbar />
        <div class="card">
          <Empty title="These reports cannot be made">{summary.error.message}</Empty>
        </div>
      </>
    );
  return (
    <>
      <Toolbar />
      <Trend summary={summary} />
      <div class="panels">
        {PANELS.map((panel) =>
          panel === "map" ? (
            <WorldMap key={panel} />
          ) : (
            <Panel key={panel.id} {...panel} visitors={summary.data?.[0]?.visitors} />
          ),
        )}
      </div>
      {list && <Details key={list} dimension={list} />}
    </>
  );
}
