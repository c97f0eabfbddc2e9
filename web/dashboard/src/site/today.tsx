// Today's counters and hours over yesterday's, each second: for the site, a page or a sensor.
import { count } from "../lib/format";
import { Chart } from "../ui/chart";
import { Download } from "../ui/download";
import { Await, Empty } from "../ui/states";
import { Stat } from "../ui/stat";
import { useReport } from "./context";

interface Counts {
  active_visitors: number;
  pageviews_today: number;
  visitors_today: number;
  pageviews_yesterday: number;
  visitors_yesterday: number;
  /** Today's hours to come are null. */
  hours: { today: (number | null)[]; yesterday: number[] };
}

const HOURS = Array.from({ length: 24 }, (_, hour) => `${String(hour).padStart(2, "0")}:00`);

interface Props {
  url?: string;
  sensor?: string;
  noun?: string;
}

export function Today({ url, sensor, noun = "Page views" }: Props) {
  const report = url ? "live_page" : sensor ? "live_sensor" : "live";
  const live = useReport<Counts>(report, { url, sensor }, 1000);
  return (
    <Await loaded={live} height={400}>
      {([counts]) =>
        counts ? (
          <>
            <div class="stats three">
              <Stat label="Active visitors" value={count(counts.active_visitors)}>
                right now
              </Stat>
              <Stat label={`${noun} today`} value={count(counts.pageviews_today)}>
                {count(counts.pageviews_yesterday)} yesterday
              </Stat>
              <Stat label="Visitors today" value={count(counts.visitors_today)}>
                {count(counts.visitors_yesterday)} yesterday
              </Stat>
            </div>
            <Chart
              title={`${noun} by hour`}
              ticks={HOURS}
              format={count}
              unfinished
              current={{
                name: "Today",
                values: counts.hours.today,
                labels: HOURS.map((hour) => `Today, ${hour}`),
              }}
              previous={{
                name: "Yesterday",
                values: counts.hours.yesterday,
                labels: HOURS.map((hour) => `Yesterday, ${hour}`),
              }}
            >
              <Download report={`${report}_hours`} params={{ url, sensor }} />
            </Chart>
          </>
        ) : (
          <Empty title="No data for this page">
            No page view has been recorded at {url}. Check the address, or open the page once.
          </Empty>
        )
      }
    </Await>
  );
}
