import { ReportCard, urlChoice } from "../insight/card";
import { LoyalVisitors, Traits } from "../insight/loyalty";
import { NeedsIds } from "../insight/needs-ids";
import { count, date, month, percent, plural } from "../lib/format";
import { useScope } from "../reports/scope";
import { Toolbar } from "../reports/toolbar";
import { useSite } from "../site/context";
import { Heading } from "../ui/section";
import { Empty } from "../ui/states";
import { type Column, Table } from "../ui/table";

interface Cell {
  cohort: string;
  period: number;
  cohort_visitors: number;
  visitors: number;
  rate: number;
}

const STEPS: Record<string, string> = { day: "Day", week: "Week", month: "Month" };
/** The CSV has them all. */
const MOST_PERIODS = 16;

export function Retention() {
  const guest = useSite().audience === "guest";
  return (
    <>
      <Heading
        title="Retention"
        about="Whether the visitors with ids come back, and who comes most."
      />
      <Toolbar compares={false} />
      <NeedsIds>
        <Cohorts />
        {!guest && <LoyalVisitors />}
        {!guest && <Traits />}
      </NeedsIds>
    </>
  );
}

function Cohorts() {
  const { days } = useScope().period;
  const usual = days <= 14 ? "day" : days <= 120 ? "week" : "month";
  const [step, steps] = urlChoice("cohorts", "Cohorts by", STEPS, usual);
  return (
    <ReportCard<Cell>
      key={step}
      title="Cohorts"
      report="retention"
      params={{ step, periods: MOST_PERIODS }}
      controls={steps}
      empty={<Empty title="No id was first seen in this period" />}
    >
      {(cells) => <Triangle cells={cells} step={step} />}
    </ReportCard>
  );
}

function Triangle({ cells, step }: { cells: Cell[]; step: string }) {
  const at = new Map(cells.map((cell) => [`${cell.cohort} ${cell.period}`, cell]));
  const best = Math.max(0.01, ...cells.map((cell) => (cell.period ? cell.rate : 0)));
  const periods = Math.max(...cells.map((cell) => cell.period));
  const column = (period: number): Column<Cell> => ({
    title: `${STEPS[step]} ${period}`,
    class: "heat",
    cell: ({ cohort }) => {
      const cell = at.get(`${cohort} ${period}`);
      if (!cell) return null;
      return (
        <span
          title={plural(cell.visitors, "visitor")}
          style={{ "--share": `${(cell.rate / best) * 55}%` }}
        >
          {percent(cell.rate)}
        </span>
      );
    },
  });
  return (
    <div class="cohorts" tabIndex={0}>
      <Table<Cell>
        label="Cohorts"
        rows={cells.filter((cell) => cell.period === 0)}
        columns={[
          { title: "First seen", cell: ({ cohort }) => (step === "month" ? month : date)(cohort) },
          { title: "Visitors", class: "number", cell: (row) => count(row.cohort_visitors) },
          ...Array.from({ length: periods }, (_, index) => column(index + 1)),
        ]}
      />
    </div>
  );
}
