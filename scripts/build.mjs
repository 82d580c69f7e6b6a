// Bundles the package into dist/, or into the folder given as the first argument.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "./build-licences.mjs";
import { buildVerifier } from "./build-verifier.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = process.argv[2] ?? `${root}dist`;

/**
 * Packages stay outside the bundle, except those that each command loads at its start, where zod's hundred files would
 * take a third of the time. Import it as `* as z`. Through `{ z }`, the half of it that we do not use cannot be left out.
 */
const BUNDLED = ["zod", "escape-string-regexp", "p-timeout"];
const packagesOutside = {
  name: "packages outside",
  setup(plugin) {
    plugin.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      BUNDLED.includes(path) || kind === "entry-point" ? undefined : { path, external: true },
    );
    // Messages are in English, which zod imports by itself.
    plugin.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export {};" }));
  },
};

// Each subpath is built from the source that its declarations come from.
const subpaths = Object.values(JSON.parse(readFileSync(`${root}package.json`, "utf8")).exports)
  .filter(({ types }) => types)
  .map((entry) => ({
    in: entry.types.replace(/^.*?types\/(.*)\.d\.ts$/, "$1.ts"),
    out: basename(entry.default, ".js"),
  }));

rmSync(outdir, { recursive: true, force: true });
const library = await build({
  absWorkingDir: root,
  entryPoints: [...subpaths, { in: "src/cli/launch.ts", out: "memseal" }],
  outdir,
  bundle: true,
  splitting: true,
  metafile: true,
  plugins: [packagesOutside],
  platform: "node",
  format: "esm",
  target: "node20.19",
  logLevel: "warning",
});
const viewer = await build({
  absWorkingDir: root,
  entryPoints: ["index.html", "main.ts", "style.css"].map((name) => `src/viewer/page/${name}`),
  outdir: resolve(root, outdir, "viewer"),
  loader: { ".html": "copy" },
  metafile: true,
  bundle: true,
  format: "esm",
  logLevel: "warning",
});
const inputs = { ...library.metafile.inputs, ...viewer.metafile.inputs };
writeFileSync(resolve(root, outdir, "THIRD-PARTY-LICENCES"), licencesOf(root, { inputs }));
await buildVerifier(root, resolve(root, outdir));
