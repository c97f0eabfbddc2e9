// The countries' outlines. This is large, so it loads only when the map comes into view.
import { geoNaturalEarth1, geoPath } from "d3-geo";
import letters from "i18n-iso-countries/codes.json";
import { feature } from "topojson-client";
import world from "world-atlas/countries-110m.json";

const ANTARCTICA = "010";
/** Outlines without a number in ISO 3166. */
const UNNUMBERED: Record<string, string> = { Kosovo: "XK", "N. Cyprus": "CY", Somaliland: "SO" };

const land = feature(world, world.objects.countries);
land.features = land.features.filter(({ id }) => id !== ANTARCTICA);
const path = geoPath(geoNaturalEarth1().rotate([-11, 0]).fitSize([900, 430], land)).digits(1);

export const outlines = land.features.map((country) => ({
  code: letters[String(country.id)] ?? UNNUMBERED[country.properties.name] ?? "",
  path: path(country) ?? "",
}));
