import { useOrigin } from "../lib/session";
import { Copyable } from "../ui/copyable";
import { Empty } from "../ui/states";
import { useSite } from "./context";

export function ScriptTag() {
  const tag = `<script defer src="${useOrigin()}/tracker.js" data-site="${useSite().token}"></script>`;
  return <Copyable text={tag} label="Script tag" />;
}

/** Stands in for the reports until the first hit arrives. */
export function FirstHit() {
  const { site, token } = useSite();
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
    </section>
  );
}
