import { useState } from "preact/hooks";
import { navigate } from "../lib/location";
import type { BreakdownRow } from "../lib/types";
import { useReport } from "../site/context";
import { Dialog } from "../ui/dialog";
import { Field, Form, Select } from "../ui/form";
import { DIMENSIONS, dimensionOf, PROP_PREFIX, TRAIT_PREFIX, valueLabel } from "./dimensions";
import { filtersJson, hrefAdding, type Operator, OPERATORS } from "./filters";
import { useScope } from "./scope";
import { useTraits } from "./traits";

export function FilterDialog({ onClose }: { onClose: () => void }) {
  const { params, filters } = useScope();
  const [dimension, setDimension] = useState("path");
  const [operator, setOperator] = useState<Operator>("is");
  const others = filtersJson(filters.filter((filter) => filter.dimension !== dimension));
  const valuesOf = (rows: BreakdownRow[] = []) => rows.flatMap(({ value }) => value ?? []);
  const known = valuesOf(
    useReport<BreakdownRow>("breakdown", { ...params, filters: others, dimension, top: 250 }).data,
  );
  const props = valuesOf(
    useReport<BreakdownRow>("breakdown", { ...params, dimension: "prop", top: 100 }).data,
  );
  const traits = useTraits().map((key) => TRAIT_PREFIX + key);
  const titles: Record<string, string> = Object.fromEntries([
    ...Object.entries(DIMENSIONS).map(([name, { title }]) => [name, title]),
    ...props.map((key) => [PROP_PREFIX + key, `Prop: ${key}`]),
    ...traits.map((name) => [name, dimensionOf(name).title]),
  ]);
  const exact = operator === "is" || operator === "not";

  const apply = (text: string) => {
    // People type "Germany" where the dimension holds "DE".
    const named = known.find(
      (value) => valueLabel(dimension, value).toLowerCase() === text.toLowerCase(),
    );
    const value = exact && !known.includes(text) ? (named ?? text) : text;
    navigate(hrefAdding(dimension, operator, value || null));
    onClose();
  };
  const hint = exact
    ? "Leave it empty for hits without one."
    : operator === "matches" && "A regular expression.";
  return (
    <Dialog title="Add a filter" onClose={onClose}>
      <Form action="Apply" onSubmit={(values) => apply(values.text("value"))}>
        <div class="pair">
          <Select label="Dimension" value={dimension} labels={titles} onChange={setDimension} />
          <Select label="Operator" value={operator} labels={OPERATORS} onChange={setOperator} />
        </div>
        <Field label="Value" hint={hint}>
          <input name="value" list="known-values" autocomplete="off" required={!exact} />
        </Field>
        <datalist id="known-values">
          {known.map((value) => (
            <option key={value} value={valueLabel(dimension, value)} />
          ))}
        </datalist>
      </Form>
    </Dialog>
  );
}
