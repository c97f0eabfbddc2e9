// Bundles the dashboard into dist/, which the footfall program serves. `--watch` keeps it fresh.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { argv } from "node:process";
import { gzipSync } from "node:zlib";
import { context } from "esbuild";

/** Of a large table of country codes, the map needs only the step from numbers to letters. */
const countryCodes = {
  name: "country-codes",
  setup(build) {
    build.onLoad({ filter: /i18n-iso-countries.codes\.json$/ }, async ({ path }) => {
      const codes = JSON.parse(await readFile(path, "utf8"));
      const letters = Object.fromEntries(codes.map(([alpha2, , numeric]) => [numeric, alpha2]));
      return { contents: JSON.stringify(letters), loader: "json" };
    });
  },
};

async function licenses(inputs) {
  const packages = new Set(
    inputs.flatMap((path) => path.match(/node_modules\/(@[^/]+\/)?[^/]+/g) ?? []),
  );
  const texts = [...packages].sort().map(async (folder) => {
    return `# ${folder.replace("node_modules/", "")}\n\n${await readFile(`${folder}/LICENSE`, "utf8")}`;
  });
  return (await Promise.all(texts)).join("\n\n");
}

async function writeDist({ outputFiles, metafile }) {
  if (!metafile) return;
  const files = new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
  const page = await readFile("src/index.html", "utf8");
  const hashed = (_, stem, extension) =>
    `/assets/${[...files.keys()].find((name) => name.startsWith(stem) && name.endsWith(extension))}`;
  files.set("index.html", page.replace(/\/assets\/([\w-]+)\*(\.\w+)/g, hashed));
  files.set("licenses.txt", await licenses(Object.keys(metafile.inputs)));

  await rm("dist", { recursive: true, force: true });
  await mkdir("dist");
  for (const [name, contents] of files) {
    await writeFile(`dist/${name}`, contents);
    if (!name.endsWith(".woff2"))
      await writeFile(`dist/${name}.gz`, gzipSync(contents, { level: 9 }));
  }
}

const bundler = await context({
  entryPoints: ["src/main.tsx", "src/icon.svg"],
  entryNames: "[name]-[hash]",
  outdir: "dist",
  publicPath: "/assets",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file", ".svg": "copy" },
  metafile: true,
  write: false,
  logLevel: "warning",
  plugins: [countryCodes, { name: "dist", setup: (build) => build.onEnd(writeDist) }],
});

if (argv.includes("--watch")) {
  await bundler.watch();
} else {
  await bundler.rebuild().finally(() => bundler.dispose());
}
