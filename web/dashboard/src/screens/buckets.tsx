import { send } from "../lib/api";
import { count, date, dayAndClock, plural } from "../lib/format";
import { useReport, useSite } from "../site/context";
import { Confirm } from "../ui/dialog";
import { Download } from "../ui/download";
import { Pager, paging } from "../ui/paging";
import { Heading } from "../ui/section";
import { Stat } from "../ui/stat";
import { Await, Empty } from "../ui/states";
import { type Column, shareOfMost, Table } from "../ui/table";

interface Bucket {
  hash: number;
  last_seen: string;
  visitors: number;
  busy: boolean;
}

interface BucketTotals {
  visitors: number;
  estimated_visitors: number | null;
  since: string;
}

const COLUMNS: Column<Bucket>[] = [
  {
    title: "Bucket",
    cell: ({ hash, busy }) => <span class={busy ? "active on" : "active"}>{hash}</span>,
  },
  { title: "Last seen", class: "narrow", cell: (bucket) => dayAndClock(bucket.last_seen) },
  { title: "Visitors", class: "number", cell: (bucket) => count(bucket.visitors) },
];

export function Buckets() {
  const { api, audience } = useSite();
  const buckets = useReport<Bucket>("buckets", {}, 1000);
  const totals = useReport<BucketTotals>("bucket_totals", {}, 1000).data?.[0];
  const pages = paging(10);
  return (
    <>
      <Heading
        title="Bucket counter"
        about="Each address falls into one of 256 buckets, and nothing else of it is kept."
      >
        {audience === "admin" && !!buckets.data?.length && (
          <Confirm
            action="Reset"
            question="Start the count again?"
            onConfirm={() => send("DELETE", `${api}/buckets`)}
          >
            <p>The buckets and their total go back to zero. The reports stay as they are.</p>
          </Confirm>
        )}
      </Heading>
      <Await loaded={buckets} height={300}>
        {(rows) => {
          if (!rows.length) {
            return (
              <div class="card">
                <Empty title="No visitors counted this way">
                  Call <code>footfall.record_visitor</code>, or tell visitors apart by bucket in the
                  site's settings.
                </Empty>
              </div>
            );
          }
          const { skip, top } = pages.params;
          const page = rows.slice(skip, skip + top);
          return (
            <>
              <div class="card stats three">
                <Stat label="Counted visitors" value={count(totals?.visitors ?? null)}>
                  {totals && `since ${date(totals.since)}`}
                </Stat>
                <Stat label="Estimated visitors" value={count(totals?.estimated_visitors ?? null)}>
                  {totals?.estimated_visitors === null
                    ? "too busy to estimate"
                    : "allowing for shared buckets"}
                </Stat>
                <Stat label="Busy buckets" value={count(rows.filter(({ busy }) => busy).length)}>
                  of 256
                </Stat>
              </div>
              <div class="panels">
                <Grid buckets={rows} />
                <section class="card panel">
                  <header>
                    <h2>Last seen</h2>
                    <Download report="buckets" />
                  </header>
                  <Table label="Buckets" columns={COLUMNS} rows={page.slice(0, pages.size)} />
                  <Pager paging={pages} rows={page.length} />
                </section>
              </div>
            </>
          );
        }}
      </Await>
    </>
  );
}

function Grid({ buckets }: { buckets: Bucket[] }) {
  const byHash = new Map(buckets.map((bucket) => [bucket.hash, bucket]));
  const share = shareOfMost(buckets, ({ visitors }) => visitors);
  return (
    <section class="card panel">
      <header>
        <h2>All buckets</h2>
        <span class="muted">A dot marks a busy one</span>
      </header>
      <div class="buckets" role="img" aria-label="The 256 buckets, shaded by their visitors">
        {Array.from({ length: 256 }, (_, hash) => {
          const bucket = byHash.get(hash);
          return (
            <span
              key={hash}
              class={bucket?.busy ? "busy" : undefined}
              title={`Bucket ${hash}: ${plural(bucket?.visitors ?? 0, "visitor")}`}
              style={{ "--share": `${bucket ? 8 + 72 * share(bucket) : 0}%` }}
            />
          );
        })}
      </div>
    </section>
  );
}
