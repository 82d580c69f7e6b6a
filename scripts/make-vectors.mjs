// Writes fixtures/vectors again, with the same bytes each time. test/verify/vectors.test.ts fails while it is stale.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const folder = join(root, "fixtures/vectors");

// The vectors are made by the tests' own writer, whose TypeScript Node cannot import.
const bundling = { absWorkingDir: root, bundle: true, platform: "node", format: "esm", write: false };
const { outputFiles } = await build({ ...bundling, entryPoints: ["scripts/vectors/index.mjs"] });
const { vectorFiles } = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString("base64")}`
);

const files = vectorFiles();
rmSync(folder, { recursive: true, force: true });
for (const [path, text] of files) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}
const bytes = [...files.values()].reduce((total, text) => total + Buffer.byteLength(text), 0);
console.log(`${files.size} files, ${bytes} bytes`);
