import { numberColumn, ReportCard, urlChoice } from "../insight/card";
import { Conditions, describe, readConditions, stored, type Stored } from "../insight/conditions";
import { Add, chosen, Remove } from "../insight/definitions";
import { useDimension } from "../insight/dimension-choice";
import { count, money, rate } from "../lib/format";
import { hrefWith, Link } from "../lib/location";
import { useScope } from "../reports/scope";
import { Toolbar } from "../reports/toolbar";
import { useReport, useSite } from "../site/context";
import { Heading } from "../ui/section";
import { Change } from "../ui/stat";
import { Empty } from "../ui/states";
import { shareOfMost, Table } from "../ui/table";

interface Converted {
  visitors: number;
  conversions: number;
  conversion_rate: number | null;
}

interface Goal extends Converted {
  goal: string;
  revenue: Record<string, string>;
  previous_visitors: number | null;
}

interface Revenue {
  value: string | null;
  currency: string | null;
  revenue: number;
  orders: number;
}

const VISITORS = numberColumn<Converted>("Visitors", (row) => count(row.visitors));
const RATE = numberColumn<Converted>("Rate", (row) => rate(row.conversion_rate));
const TOP = 10;

export function Goals() {
  const { period, params, every } = useScope();
  // Until today is over, it cannot be held against a whole day.
  const compare = period.from === useSite().today ? null : period.compare;
  const names = useReport<Goal>("conversions", params, every).data?.map(({ goal }) => goal) ?? [];
  const goal = chosen("goal", names);
  const link = (row: Goal) => (
    <Link href={hrefWith({ goal: row.goal })} current={row.goal === goal}>
      {row.goal}
    </Link>
  );
  const revenue = (row: Goal) =>
    Object.entries(row.revenue).map(([currency, sum]) => (
      <div key={currency}>{money(sum, currency)}</div>
    ));
  const change = (row: Goal) => <Change now={row.visitors} before={row.previous_visitors} />;
  return (
    <>
      <Heading
        title="Goals"
        about="What visitors achieve, and what it earns. A goal counts past hits too."
      >
        <Add
          noun="goal"
          example="Signed up"
          read={(values) => ({ filters: stored(readConditions(values)) })}
        >
          <Conditions noun="Condition" least={1} usual="event" />
        </Add>
      </Heading>
      <Toolbar />
      <ReportCard<Goal>
        title="Conversions"
        report="conversions"
        params={{ compare }}
        empty={
          <Empty title="No goals yet">
            A goal is a page or an event worth counting, such as a sign-up.
          </Empty>
        }
      >
        {(rows) => (
          <Table<Goal>
            label="Conversions"
            rows={rows}
            share={shareOfMost(rows, (row) => row.visitors)}
            columns={[
              { title: "Goal", cell: link },
              VISITORS,
              ...(compare ? [numberColumn("Change", change, "optional")] : []),
              numberColumn("Times", (row) => count(row.conversions), "optional muted"),
              RATE,
              numberColumn("Revenue", revenue, "sum optional"),
            ]}
          />
        )}
      </ReportCard>
      <div class="panels">
        {goal && <OneGoal goal={goal} />}
        <RevenueBy />
      </div>
    </>
  );
}

function OneGoal({ goal }: { goal: string }) {
  const { dimension, menu, column } = useDimension("by");
  const goals = useReport<{ goal: string; filters: Stored }>(
    "goals",
    useSite().audience === "guest" ? null : {},
  );
  const filters = goals.data?.find((each) => each.goal === goal)?.filters;
  return (
    <ReportCard<Converted & { value: string | null }>
      key={dimension}
      title={goal}
      report="conversions_by"
      params={{ goal, dimension, top: TOP }}
      controls={
        <>
          <Remove noun="goal" name={goal} />
          {menu}
        </>
      }
      lead={filters && <small>{describe(filters)}</small>}
      empty={<Empty title="Nobody reached it in this period" />}
    >
      {(rows) => (
        <Table<(typeof rows)[number]>
          label={goal}
          rows={rows}
          share={shareOfMost(rows, (row) => row.visitors)}
          columns={[column, VISITORS, RATE]}
        />
      )}
    </ReportCard>
  );
}

function RevenueBy() {
  const { dimension, menu, column } = useDimension("revenue");
  const { params, every } = useScope();
  const totals = useReport<Revenue>("revenue", params, every).data ?? [];
  // Sums in different currencies cannot be compared, so it shows one at a time.
  const codes = totals.map((row) => [row.currency ?? "none", row.currency ?? "No currency"]);
  const [currency, currencies] = urlChoice("currency", "Currency", Object.fromEntries(codes));
  return (
    <ReportCard<Revenue>
      key={dimension}
      title="Revenue"
      report="revenue"
      params={{ dimension, currency, top: TOP }}
      controls={[totals.length > 1 && currencies, menu]}
      lead={<small>{totals.map((row) => money(row.revenue, row.currency)).join(" + ")}</small>}
      empty={
        <Empty title="No revenue in this period">
          It comes with an event:{" "}
          <code>{'footfall.track("Purchase", {revenue: 12.5, currency: "EUR"})'}</code>
        </Empty>
      }
    >
      {(rows) => (
        <Table<Revenue>
          label="Revenue"
          rows={rows}
          share={shareOfMost(rows, (row) => row.revenue)}
          columns={[
            column,
            numberColumn("Orders", (row) => count(row.orders)),
            numberColumn("Revenue", (row) => money(row.revenue, row.currency), "sum"),
          ]}
        />
      )}
    </ReportCard>
  );
}
