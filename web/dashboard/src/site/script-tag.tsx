import { plural } from "../lib/format";
import { useOrigin } from "../lib/session";
import { Copyable } from "../ui/copyable";
import { Empty } from "../ui/states";
import { useReport, useSite } from "./context";

const REASONS: Record<string, string> = {
  bot: "the browser looked like a robot",
  wrong_host: "the page's host is not among the accepted hosts",
  ignored_network: "the address is in an ignored network",
  blocked_referrer: "the referrer is blocked",
};

export function ScriptTag() {
  const tag = `<script defer src="${useOrigin()}/tracker.js" data-site="${useSite().token}"></script>`;
  return <Copyable text={tag} label="Script tag" />;
}

/** Stands in for the reports until the first hit arrives. */
export function FirstHit() {
  const { site, token } = useSite();
  const ignored = useReport<{ reason: string; hits: number }>(
    "ignored_today",
    token ? {} : null,
    2000,
  );
  if (!token)
    return <Empty title="No hits yet">Reports appear here with the first page view.</Empty>;
  return (
    <section class="card padded first-hit">
      <h2>Add footfall to {site}</h2>
      <p class="muted">
        Paste this tag into the <code>&lt;head&gt;</code> of every page. It sets no cookie and
        stores nothing in the browser.
      </p>
      <ScriptTag />
      <p class="active on" role="status">
        Waiting for the first hit. The reports open when it arrives.
      </p>
      {ignored.data?.map(({ reason, hits }) => (
        <p key={reason} class="note error">
          {plural(hits, "hit")} came today and did not count:{" "}
          {REASONS[reason] ?? reason.replaceAll("_", " ")}.
        </p>
      ))}
    </section>
  );
}
