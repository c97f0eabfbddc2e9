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

export function Live() {
  const url = query().get("url") ?? "";
  if (useSite().first_day === null) return <FirstHit />;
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
          placeholder="Paste a page's URL to follow it alone"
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
      <ActivePages />
    </>
  );
}

function ActivePages() {
  const pages = useReport<ActivePage>("active_pages", { top: 12 }, 1000);
  return (
    <section class="card panel">
      <header>
        <h2>Active pages</h2>
        <Download report="active_pages" />
      </header>
      <Await loaded={pages}>
        {(rows) => {
          if (!rows.length) return <Empty title="Nobody is on the site right now" />;
          const oneHost = rows.every(({ host }) => host === rows[0]?.host);
          const page = ({ host, path }: ActivePage) => (
            <Link href={hrefWith({ url: `https://${host}${path}` })}>
              {oneHost ? path : host + path}
            </Link>
          );
          return (
            <Table
              label="Active pages"
              rows={rows}
              share={shareOfMost(rows, (row) => row.active_visitors)}
              columns={[
                { title: "Page", cell: page },
                { title: "Visitors", class: "number", cell: (row) => count(row.active_visitors) },
              ]}
            />
          );
        }}
      </Await>
    </section>
  );
}
