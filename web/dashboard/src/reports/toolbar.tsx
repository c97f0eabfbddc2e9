// The filters and the period, for any screen that follows them.
import { useState } from "preact/hooks";
import { dateRange } from "../lib/format";
import { hrefWith, Link, navigate } from "../lib/location";
import { useSite } from "../site/context";
import { Dialog } from "../ui/dialog";
import { Field, Form, Select, type Values } from "../ui/form";
import { Icon } from "../ui/icon";
import { dimensionOf, valueLabel } from "./dimensions";
import { FilterDialog } from "./filter-dialog";
import { type Filter, hrefWithout, OPERATORS } from "./filters";
import { COMPARISONS, daysParams, PRESETS, shifted } from "./period";
import { useScope } from "./scope";

export function Toolbar({ compares = true }) {
  const { filters } = useScope();
  const [adding, setAdding] = useState(false);
  return (
    <div class="toolbar">
      <div class="filters">
        <button class="button" onClick={() => setAdding(true)}>
          <Icon name="filter" /> Filter
        </button>
        {filters.map((filter) => (
          <Chip key={filter.dimension} filter={filter} />
        ))}
        {filters.length > 1 && (
          <Link class="quiet" href={hrefWithout(...filters.map(({ dimension }) => dimension))}>
            Clear all
          </Link>
        )}
      </div>
      <PeriodPicker compares={compares} />
      {adding && <FilterDialog onClose={() => setAdding(false)} />}
    </div>
  );
}

function Chip({ filter: { dimension, operator, values } }: { filter: Filter }) {
  const { title } = dimensionOf(dimension);
  const text = values.map((value) => valueLabel(dimension, value)).join(" or ");
  return (
    <span class="chip">
      <span title={text}>
        {title} {OPERATORS[operator]} <strong>{text}</strong>
      </span>
      <Link href={hrefWithout(dimension)} label={`Remove the filter on ${title}`}>
        <Icon name="close" />
      </Link>
    </span>
  );
}

function PeriodPicker({ compares }: { compares: boolean }) {
  const { today } = useSite();
  const { period } = useScope();
  const [choosing, setChoosing] = useState(false);
  const periods: Record<string, string> = {
    ...(period.preset ? {} : { chosen: dateRange(period.from, period.to) }),
    ...Object.fromEntries(Object.entries(PRESETS).map(([key, { title }]) => [key, title])),
    custom: "Choose days…",
  };
  const choose = (preset: string) => {
    if (preset === "custom") setChoosing(true);
    else navigate(hrefWith({ period: preset, from: null, to: null, step: null, page: null }));
  };
  const move = (direction: 1 | -1) => navigate(hrefWith(daysParams(shifted(period, direction))));
  const apply = (values: Values) => {
    navigate(hrefWith(daysParams([values.text("from"), values.text("to")])));
    setChoosing(false);
  };
  return (
    <div class="period">
      <div class="joined">
        <button class="button" aria-label="Earlier period" onClick={() => move(-1)}>
          <Icon name="left" />
        </button>
        <Select
          label="Period"
          value={period.preset ?? "chosen"}
          labels={periods}
          onChange={choose}
        />
        <button
          class="button"
          aria-label="Later period"
          disabled={period.to >= today}
          onClick={() => move(1)}
        >
          <Icon name="right" />
        </button>
      </div>
      {compares && (
        <Select
          label="Comparison"
          value={period.compare ?? "none"}
          labels={COMPARISONS}
          onChange={(compare) => navigate(hrefWith({ compare }))}
        />
      )}
      {choosing && (
        <Dialog title="Choose days" onClose={() => setChoosing(false)}>
          <Form action="Show" onSubmit={apply}>
            <div class="pair">
              <Field label="First day">
                <input
                  type="date"
                  name="from"
                  defaultValue={period.from}
                  min="1990-01-01"
                  required
                />
              </Field>
              <Field label="Last day">
                <input type="date" name="to" defaultValue={period.to} min="1990-01-01" required />
              </Field>
            </div>
          </Form>
        </Dialog>
      )}
    </div>
  );
}
