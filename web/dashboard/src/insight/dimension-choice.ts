import { dimensionOf, TRAIT_PREFIX } from "../reports/dimensions";
import { useTraits } from "../reports/traits";
import { urlChoice, valueColumn } from "./card";

const USUAL = [
  "source",
  "channel",
  "utm_campaign",
  "path",
  "entry_path",
  "country",
  "device",
  "browser",
  "os",
];

/** The dimension in the URL's `key`, its menu, and a table's first column for it. */
export function useDimension(key: string, usual = "source") {
  const names = [...USUAL, ...useTraits().map((trait) => TRAIT_PREFIX + trait)];
  const labels = Object.fromEntries(names.map((name) => [name, dimensionOf(name).title]));
  const [dimension, menu] = urlChoice(key, "Dimension", labels, usual);
  return { dimension, menu, column: valueColumn(dimension, dimensionOf(dimension).title) };
}
