declare module "*.css";

declare module "world-atlas/countries-110m.json" {
  import type { GeometryCollection, Topology } from "topojson-specification";
  const world: Topology<{ countries: GeometryCollection<{ name: string }> }>;
  export default world;
}

/** As build.js reduces it: ISO 3166 numeric codes to two-letter ones. */
declare module "i18n-iso-countries/codes.json" {
  const letters: Record<string, string>;
  export default letters;
}
