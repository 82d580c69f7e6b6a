// Bundles the package into dist/, or into the folder given as the first argument.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildCommand } from "./build-command.mjs";
import { licencesOf } from "./build-licences.mjs";
import { forNode, packagesOutside } from "./build-plugins.mjs";
import { buildVerifier } from "./build-verifier.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = process.argv[2] ?? `${root}dist`;

// Each subpath is built from the source that its declarations come from. The verifier is built apart.
const subpaths = Object.values(JSON.parse(readFileSync(`${root}package.json`, "utf8")).exports)
  .filter(({ types }) => types?.includes("/src/"))
  .map((entry) => ({
    in: entry.types.replace(/^.*?types\/(.*)\.d\.ts$/, "$1.ts"),
    out: basename(entry.default, ".js"),
  }));

rmSync(outdir, { recursive: true, force: true });
const forLibrary = { ...forNode(root, outdir), plugins: [packagesOutside()] };
const library = await build({ ...forLibrary, entryPoints: subpaths, splitting: true });
await build({ ...forLibrary, entryPoints: [{ in: "src/store/check/thread-main.ts", out: "verify-thread" }] });
const commandInputs = await buildCommand(root, outdir);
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
const inputs = { ...library.metafile.inputs, ...commandInputs, ...viewer.metafile.inputs };
writeFileSync(resolve(root, outdir, "THIRD-PARTY-LICENCES"), licencesOf(root, { inputs }));
await buildVerifier(root, resolve(root, outdir));
