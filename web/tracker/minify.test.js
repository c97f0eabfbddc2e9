import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { MINIFIED, minify } from "./minify.js";

const committed = readFileSync(MINIFIED, "utf8");

test("tracker.min.js is current", () => {
  assert.ok(committed === minify(), "run `npm run minify` in web/tracker");
});

test("the tracker is under 1.5 KB gzipped", () => {
  const size = gzipSync(committed).length;
  assert.ok(size < 1500, `it has ${size} bytes`);
});
