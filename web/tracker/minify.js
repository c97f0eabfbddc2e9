// The result is committed, so that the extension and the program build with Rust alone.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { transformSync } from "esbuild";

export const MINIFIED = new URL("tracker.min.js", import.meta.url);

/** @returns {string} */
export function minify() {
  const source = readFileSync(new URL("tracker.js", import.meta.url), "utf8");
  // Older syntax, since a browser that cannot parse the script reports an error in the page.
  return transformSync(source, { minify: true, target: "es2017" }).code;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(MINIFIED, minify());
