import type { ComponentChildren } from "preact";
import { useReport } from "../site/context";
import { Await, Empty } from "../ui/states";

/** Shows its children on a site whose visitors have ids, and otherwise says why it cannot. */
export function NeedsIds({ children }: { children: ComponentChildren }) {
  return (
    <Await loaded={useReport<{ has_ids: boolean }>("has_ids")}>
      {([site]) =>
        site?.has_ids ? (
          children
        ) : (
          <div class="card">
            <Empty title="This needs visitors with ids">
              Without an id, a person is a new visitor each day, and cannot be followed over time.
              Call <code>footfall.identify(id)</code> for those who have signed in, or add{" "}
              <code>data-cookie</code> to the script tag.
            </Empty>
          </div>
        )
      }
    </Await>
  );
}
