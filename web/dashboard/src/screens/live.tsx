import { withParams } from "../lib/api";
import { count } from "../lib/format";
import { hrefWith, Link, navigate, query } from "../lib/location";
import { useReport, useSite } from "../site/context";
import { FirstHit } from "../site/script-tag";
import { Today } from "../site/today";
import { Download } from "../ui/download";
import { Await, Empty } from "../ui/states";
import { shareOfMost, Table } from "../ui/table";

interface ActivePage {
  host: string;
  path: string;
  active_visitors: number;
}

const pageLink = ({ host, path }: ActivePage, all: ActivePage[]) => ({
  href: hrefWith({ url: `https://${host}${path}` }),
  text: all.every((page) => page.host === host) ? path : host + path,
});

export function Live() {
  const { home, first_day } = useSite();
  const url = query().get("url") ?? "";
  if (first_day === null) return <FirstHit />;
  const sourceLink = ({ source }: { source: string; active_visitors: number }) => ({
    href: withParams(home, { period: "today", "is.source": source }),
    text: source,
  });
  const find = (event: SubmitEvent) => {
    event.preventDefault();
    const pasted = new FormData(event.currentTarget as HTMLFormElement).get("url");
    navigate(hrefWith({ url: String(pasted).trim() || null }));
  };
  return (
    <>
      <form class="toolbar finder" role="search" onSubmit={find}>
        <input
          key={url}
          name="url"
          defaultValue={url}
          aria-label="A page's URL"
          placeholder="Paste a page's URL"
          autocapitalize="off"
        />
        <button class="button">Show page</button>
        {url && (
          <Link class="quiet" href={hrefWith({ url: null })}>
            Whole site
          </Link>
        )}
      </form>
      <section class="card" aria-label="Today">
        <Today key={url} url={url} />
      </section>
      <div class="panels">
        <Active title="Active pages" column="Page" report="active_pages" link={pageLink} />
        <Active title="Active sources" column="Source" report="active_sources" link={sourceLink} />
      </div>
    </>
  );
}

interface ActiveProps<Row> {
  title: string;
  column: string;
  report: string;
  link: (row: Row, all: Row[]) => { href: string; text: string };
}

function Active<Row extends { active_visitors: number }>({
  title,
  column,
  report,
  link,
}: ActiveProps<Row>) {
  const active = useReport<Row>(report, { top: 10 }, 1000);
  return (
    <section class="card panel">
      <header>
        <h2>{title}</h2>
        <Download report={report} />
      </header>
      <Await loaded={active}>
        {(rows) => {
          if (!rows.length) return <Empty title="Nobody is on the site right now" />;
          const name = (row: Row) => {
            const { href, text } = link(row, rows);
            return (
              <Link href={href} title={text}>
                {text}
              </Link>
            );
          };
          return (
            <Table
              label={title}
              rows={rows}
              share={shareOfMost(rows, (row) => row.active_visitors)}
              columns={[
                { title: column, cell: name },
                { title: "Visitors", class: "number", cell: (row) => count(row.active_visitors) },
              ]}
            />
          );
        }}
      </Await>
    </section>
  );
}
