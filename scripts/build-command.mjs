// Builds the `memseal` command apart from the library, so that its start reads one large file and not a hundred small
// ones. Names are kept and lines are short, so that a stack can still be read.
import { isBuiltin } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";
import { forNode, packagesOutside } from "./build-plugins.mjs";

/** What each command loads at its start, but for SQLite's driver, whose JavaScript must match its native code. */
const BUNDLED = [
  "@noble",
  "@scure",
  "canonicalize",
  "commander",
  "env-paths",
  "is-safe-filename",
  "porter2",
  "shamir-secret-sharing",
];

/**
 * esbuild makes a chunk for each set of lazy imports that share a file, which would cut the program into dozens. If each
 * of them also imports the whole program, which has been loaded by then, that stays in one.
 */
const programInOneChunk = (root) => ({
  name: "program in one chunk",
  setup(plugin) {
    plugin.onResolve({ filter: /^\./ }, ({ path, kind, importer, resolveDir }) => {
      const isLazy = kind === "dynamic-import" && !importer.endsWith("launch.ts");
      return isLazy ? { path: resolve(resolveDir, path), namespace: "lazy" } : undefined;
    });
    plugin.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `import "./src/cli/program.ts"; export * from ${JSON.stringify(path)};`,
      resolveDir: root,
    }));
  },
});

/**
 * An `import` of one of Node's modules loads each part of it that Node would put off, such as Web Crypto, and one of the
 * driver has its source scanned first. So both are asked for as CommonJS would, and only for the names that are used.
 */
const required = {
  name: "required",
  setup(plugin) {
    plugin.onResolve({ filter: /^node:|^better-sqlite3$/ }, ({ path, kind }) => ({
      path,
      namespace: kind === "require-call" ? "require" : "import",
    }));
    const load = (path) =>
      isBuiltin(path)
        ? `process.getBuiltinModule("${path}")`
        : `process.getBuiltinModule("node:module").createRequire(import.meta.url)("${path}")`;
    plugin.onLoad({ filter: /./, namespace: "require" }, ({ path }) => ({
      contents: `module.exports = ${load(path)};`,
    }));
    plugin.onLoad({ filter: /./, namespace: "import" }, ({ path }) => {
      const names = isBuiltin(path) ? Object.keys(process.getBuiltinModule(path)) : [];
      const exports = names.map((name) => `export const ${name} = /* @__PURE__ */ (() => whole.${name})();`);
      return { contents: `const whole = ${load(path)}; export default whole; ${exports.join("\n")}` };
    });
  },
};

/** Returns esbuild's list of the files that went into it. */
export async function buildCommand(root, outdir) {
  const { metafile } = await build({
    ...forNode(root, outdir),
    entryPoints: [{ in: "src/cli/launch.ts", out: "memseal" }],
    splitting: true,
    chunkNames: "memseal-[name]-[hash]",
    plugins: [programInOneChunk(root), required, packagesOutside(BUNDLED)],
    minifyWhitespace: true,
    lineLimit: 120,
  });
  return metafile.inputs;
}
