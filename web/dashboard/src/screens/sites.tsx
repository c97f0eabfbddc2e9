import { useApi, withParams } from "../lib/api";
import { capitalized, count } from "../lib/format";
import { Link } from "../lib/location";
import { useSession } from "../lib/session";
import { siteHome } from "../site/context";
import { CsvLink } from "../ui/download";
import { Icon } from "../ui/icon";
import { Pager, paging, Search } from "../ui/paging";
import { Heading } from "../ui/section";
import { Await, Empty } from "../ui/states";

interface Overview {
  site: string;
  demo: boolean;
  active_visitors: number;
  visitors_today: number;
  pageviews_today: number;
  visitors_yesterday: number;
  /** Visitors on each of the 30 days before today. */
  trend: number[];
}

export function Sites() {
  const admin = useSession().account?.admin;
  const pages = paging(24);
  const { search } = pages.params;
  const sites = useApi<Overview[]>(withParams("/api/sites", pages.params), 5000);
  const warnings = useApi<{ warnings: string[] | null }>(admin ? "/api/status" : null).data
    ?.warnings;
  const none = admin
    ? "Add your first site to get its script tag."
    : "An admin can give you access to a site.";
  return (
    <>
      <Heading level={1} title="Sites">
        <Search label="Search sites" />
        <CsvLink href={withParams("/api/sites", { search, format: "csv" })} />
        {admin && (
          <Link class="button primary" href="/new-site">
            <Icon name="plus" /> Add a site
          </Link>
        )}
      </Heading>
      <Await loaded={sites} height={300}>
        {(rows) => (
          <>
            <div class="sites">
              {rows.slice(0, pages.size).map((row) => (
                <SiteCard key={row.site} {...row} />
              ))}
            </div>
            {!rows.length && (
              <div class="card">
                {search ? (
                  <Empty title="No site has such a name" />
                ) : (
                  <Empty title="No sites yet">{none}</Empty>
                )}
              </div>
            )}
            <Pager paging={pages} rows={rows.length} />
          </>
        )}
      </Await>
      {warnings?.map((warning) => (
        <p key={warning} class="note warning">
          {capitalized(warning)}
        </p>
      ))}
    </>
  );
}

function SiteCard({ site, demo, trend, ...counts }: Overview) {
  const most = Math.max(1, ...trend);
  const line = trend.map((visitors, day) => `${day},${19 - (18 * visitors) / most}`).join(" ");
  const width = trend.length - 1;
  return (
    <Link class="card site" href={siteHome(site)}>
      <div class="spread">
        <h2>{site}</h2>
        {demo && <span class="badge warning">Demo</span>}
        <span class={counts.active_visitors ? "active on" : "active"}>
          {count(counts.active_visitors)} active
        </span>
      </div>
      <svg
        class="sparkline"
        viewBox={`0 0 ${width} 20`}
        preserveAspectRatio="none"
        aria-hidden="true"
      >
        <polygon points={`0,20 ${line} ${width},20`} />
        <polyline points={line} />
      </svg>
      <dl>
        <div>
          <dt>Visitors today</dt>
          <dd>{count(counts.visitors_today)}</dd>
        </div>
        <div>
          <dt>Yesterday</dt>
          <dd>{count(counts.visitors_yesterday)}</dd>
        </div>
        <div>
          <dt>Views today</dt>
          <dd>{count(counts.pageviews_today)}</dd>
        </div>
      </dl>
    </Link>
  );
}
