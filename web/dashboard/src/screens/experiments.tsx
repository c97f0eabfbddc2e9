import { numberColumn, ReportCard } from "../insight/card";
import { Add, chosen, Pills, Remove } from "../insight/definitions";
import { NeedsIds } from "../insight/needs-ids";
import { count, rate } from "../lib/format";
import { Toolbar } from "../reports/toolbar";
import { useReport } from "../site/context";
import { Field, Options, TextField, type Values } from "../ui/form";
import { Heading } from "../ui/section";
import { Await, Empty } from "../ui/states";
import { Table } from "../ui/table";

interface Experiment {
  experiment: string;
  goal: string;
}

interface Result {
  variant: string;
  is_control: boolean;
  visitors: number;
  converted: number;
  conversion_rate: number | null;
  lift: number | null;
  lift_low: number | null;
  lift_high: number | null;
  p_value: number | null;
  significant: boolean | null;
  uneven_split: boolean | null;
}

const read = (values: Values) => ({
  goal: values.raw("goal"),
  variants: values.text("variants").split(/\s*,\s*/),
});

export function Experiments() {
  const experiments = useReport<Experiment>("experiments");
  return (
    <>
      <Heading
        title="Experiments"
        about="Each variant against the control, by the share that reaches a goal."
      >
        <Add noun="experiment" example="Shorter form" read={read}>
          <TextField
            label="Variants"
            name="variants"
            placeholder="old, new"
            hint="Apart by commas. The first is the control."
          />
          <GoalField />
        </Add>
      </Heading>
      <Toolbar compares={false} />
      <Await loaded={experiments}>{(all) => <Chosen all={all} />}</Await>
    </>
  );
}

function GoalField() {
  const goals = useReport<{ goal: string }>("goals").data;
  return (
    <Field label="Goal" hint={goals?.length === 0 && "Add one under Goals first."}>
      <select name="goal" required>
        <Options labels={Object.fromEntries(goals?.map(({ goal }) => [goal, goal]) ?? [])} />
      </select>
    </Field>
  );
}

function Chosen({ all }: { all: Experiment[] }) {
  const names = all.map(({ experiment }) => experiment);
  const experiment = chosen("experiment", names);
  if (!experiment) {
    return (
      <div class="card">
        <Empty title="No experiments yet">
          Add one, and let a page ask which variant to show:{" "}
          <code>{'footfall.variant("Shorter form", ["old", "new"])'}</code>
        </Empty>
      </div>
    );
  }
  return (
    <>
      <Pills noun="experiment" names={names} />
      <ReportCard<Result>
        key={experiment}
        title={experiment}
        report="experiment"
        params={{ experiment }}
        controls={<Remove noun="experiment" name={experiment} />}
        lead={<small>Goal: {all[names.indexOf(experiment)]?.goal}</small>}
        empty={null}
      >
        {(rows) =>
          rows.some((row) => row.visitors) ? (
            <Results rows={rows} />
          ) : (
            <NeedsIds>
              <Empty title="Nobody saw a variant in this period" />
            </NeedsIds>
          )
        }
      </ReportCard>
    </>
  );
}

const signed = (value: number | null) =>
  value === null ? "–" : `${value < 0 ? "−" : "+"}${rate(Math.abs(value))}`;

function verdict({ is_control, significant, lift, uneven_split }: Result): [string, string] {
  if (is_control) return ["Control", ""];
  if (uneven_split) return ["Not to be trusted", ""];
  if (!significant) return ["No clear difference", ""];
  return (lift ?? 1) > 0 ? ["Better", "better"] : ["Worse", "worse"];
}

function Results({ rows }: { rows: Result[] }) {
  const reach =
    1.1 * Math.max(0.01, ...rows.flatMap((row) => [-(row.lift_low ?? 0), row.lift_high ?? 0]));
  const place = (value: number | null) => `${50 + (50 * (value ?? 0)) / reach}%`;
  const name = (row: Result) => (
    <>
      {row.variant}
      <small class={`change ${verdict(row)[1]}`}>{verdict(row)[0]}</small>
    </>
  );
  const lift = (row: Result) => (
    <>
      <strong>{signed(row.lift)}</strong>
      {row.lift_low !== null && (
        <small>
          {signed(row.lift_low)} to {signed(row.lift_high)}
        </small>
      )}
    </>
  );
  const interval = (row: Result) =>
    row.lift_low !== null && (
      <div
        class={`interval ${verdict(row)[1]}`}
        style={{
          "--low": place(row.lift_low),
          "--high": place(row.lift_high),
          "--lift": place(row.lift),
        }}
      />
    );
  const chance = ({ p_value }: Result) =>
    p_value === null ? "–" : p_value < 0.001 ? "< 0.001" : p_value.toFixed(3);
  return (
    <>
      {rows.some((row) => row.uneven_split) && (
        <p class="note warning" role="alert">
          The split is uneven: the variants' visitors differ by more than chance explains. Check
          that every variant loads and records its exposure.
        </p>
      )}
      <Table<Result>
        label="Variants"
        rows={rows}
        columns={[
          { title: "Variant", cell: name },
          numberColumn("Visitors", (row) => count(row.visitors), "optional"),
          numberColumn("Converted", (row) => count(row.converted), "optional"),
          numberColumn("Rate", (row) => rate(row.conversion_rate)),
          numberColumn("Lift", lift),
          { title: "95% interval", class: "plotted optional", cell: interval },
          numberColumn("p", chance, "optional muted"),
        ]}
      />
    </>
  );
}
