// Stored filters: fields to write them, and words to read them.
import { useState } from "preact/hooks";
import { DIMENSIONS, dimensionOf, valueLabel } from "../reports/dimensions";
import { type Filter, filtersJson, type Operator, OPERATORS } from "../reports/filters";
import { Options, type Values } from "../ui/form";
import { Icon } from "../ui/icon";

export type Stored = Record<string, unknown>;

const TITLES = Object.fromEntries(
  Object.entries(DIMENSIONS).map(([name, { title }]) => [name, title]),
);

export function Conditions({
  noun,
  least,
  usual = "path",
}: {
  noun: string;
  least: number;
  usual?: string;
}) {
  const [rows, setRows] = useState(least);
  return (
    <div class="conditions">
      {Array.from({ length: rows }, (_, index) => {
        const label = `${noun} ${index + 1}`;
        return (
          <div key={index} role="group" aria-label={label}>
            <span>{label}</span>
            <select name="on" aria-label="Dimension">
              <Options labels={TITLES} selected={usual} />
            </select>
            <select name="operator" aria-label="Operator">
              <Options labels={OPERATORS} selected="is" />
            </select>
            <input
              name="value"
              aria-label="Value"
              placeholder="Value"
              autocomplete="off"
              required
            />
          </div>
        );
      })}
      <p class="actions">
        <button type="button" class="quiet" onClick={() => setRows(rows + 1)}>
          <Icon name="plus" /> Add a {noun.toLowerCase()}
        </button>
        {rows > least && (
          <button type="button" class="quiet" onClick={() => setRows(rows - 1)}>
            Remove the last
          </button>
        )}
      </p>
    </div>
  );
}

export const readConditions = (values: Values): Filter[] =>
  values.all("on").map((dimension, index) => ({
    dimension,
    operator: values.all("operator")[index] as Operator,
    values: [values.all("value")[index]?.trim() ?? null],
  }));

export function stored(filters: Filter[]): Stored | null {
  if (new Set(filters.map(({ dimension }) => dimension)).size < filters.length) {
    throw new Error("Each condition needs a dimension of its own.");
  }
  return JSON.parse(filtersJson(filters) ?? "null") as Stored | null;
}

function describeOne(dimension: string, condition: unknown): string {
  const { title } = dimensionOf(dimension);
  const isObject = (value: unknown) =>
    !!value && typeof value === "object" && !Array.isArray(value);
  const tests = isObject(condition) ? Object.entries(condition as Stored) : [["is", condition]];
  const words = tests.map(([operator, value]) => {
    const label = (one: unknown) => valueLabel(dimension, one === null ? null : String(one));
    const text = isObject(value) ? JSON.stringify(value) : [value].flat().map(label).join(" or ");
    return `${OPERATORS[operator as Operator] ?? operator} ${text}`;
  });
  return `${title} ${words.join(" and ")}`;
}

export const describe = (filters: Stored): string =>
  Object.entries(filters)
    .map(([dimension, condition]) => describeOne(dimension, condition))
    .join(", ") || "Any hit";
