import { ReportCard } from "../insight/card";
import { Conditions, describe, readConditions, stored, type Stored } from "../insight/conditions";
import { Add, chosen, Pills, Remove } from "../insight/definitions";
import { count, rate } from "../lib/format";
import { Toolbar } from "../reports/toolbar";
import { useReport } from "../site/context";
import type { Values } from "../ui/form";
import { Heading } from "../ui/section";
import { Await, Empty } from "../ui/states";

interface Step {
  step: number;
  /** Kept from a share link where they name a trait. */
  step_filters: Stored | null;
  visitors: number;
  conversion_rate: number | null;
  drop_off: number | null;
  drop_off_rate: number | null;
}

const read = (values: Values) => ({ steps: readConditions(values).map((step) => stored([step])) });

export function Funnels() {
  const funnels = useReport<{ funnel: string }>("funnels");
  return (
    <>
      <Heading
        title="Funnels"
        about="How many visitors take each step in order, and where the others leave."
      >
        <Add noun="funnel" example="Checkout" read={read}>
          <Conditions noun="Step" least={2} />
        </Add>
      </Heading>
      <Toolbar compares={false} />
      <Await loaded={funnels}>{(all) => <Chosen names={all.map(({ funnel }) => funnel)} />}</Await>
    </>
  );
}

function Chosen({ names }: { names: string[] }) {
  const funnel = chosen("funnel", names);
  if (!funnel) {
    return (
      <div class="card">
        <Empty title="No funnels yet">
          A funnel is a series of pages or events, such as cart, checkout and purchase.
        </Empty>
      </div>
    );
  }
  return (
    <>
      <Pills noun="funnel" names={names} />
      <ReportCard<Step>
        key={funnel}
        title={funnel}
        report="funnel"
        params={{ funnel }}
        controls={<Remove noun="funnel" name={funnel} />}
        empty={<Empty title="Nobody began it in this period" />}
      >
        {(steps) => (
          <ol class="funnel">
            {steps.map((step, index) => (
              <Bar key={index} step={step} before={steps[index - 1]} />
            ))}
          </ol>
        )}
      </ReportCard>
    </>
  );
}

function Bar({ step, before }: { step: Step; before?: Step }) {
  const width = (of?: Step) => `${(of?.conversion_rate ?? 0) * 100}%`;
  return (
    <li>
      <p class="spread">
        <span>
          <span class="code">{step.step}</span>
          {step.step_filters ? describe(step.step_filters) : "A step by a trait"}
        </span>
        <span class="number">
          <strong>{count(step.visitors)}</strong>{" "}
          <span class="muted">· {rate(step.conversion_rate)}</span>
        </span>
      </p>
      <div class="track" style={{ "--share": width(step), "--before": width(before) }} />
      {!!step.drop_off && (
        <small>
          {count(step.drop_off)} dropped off, {rate(step.drop_off_rate)} of the step before
        </small>
      )}
    </li>
  );
}
