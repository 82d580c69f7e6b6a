// What the builds share.

export const forNode = (root, outdir) => ({
  absWorkingDir: root,
  outdir,
  bundle: true,
  metafile: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  logLevel: "warning",
});

/**
 * zod's hundred files would take a third of a program's start. Import it as `* as z`. Through `{ z }`, the half of it
 * that we do not use cannot be left out.
 */
const ALWAYS_BUNDLED = ["zod", "escape-string-regexp", "p-timeout"];

/** Packages stay outside the bundle, except these. A scope stands for all of its packages. */
export const packagesOutside = (bundled = []) => ({
  name: "packages outside",
  setup(plugin) {
    const inside = [...ALWAYS_BUNDLED, ...bundled];
    plugin.onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
      const isInside = kind === "entry-point" || inside.includes(path.split("/")[0]);
      return isInside ? undefined : { path, external: true };
    });
    // Messages are in English, which zod imports by itself.
    plugin.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export {};" }));
  },
});
