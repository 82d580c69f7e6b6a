// Builds the verifier as two files that need nothing else. Neither is minified, so that both can be read.
import { createHash } from "node:crypto";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";

const allow = (source) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

export async function buildVerifier(root, outdir) {
  const shared = { absWorkingDir: root, bundle: true, legalComments: "inline", logLevel: "warning" };

  // With no `import`, `require` or `export` in it, the file runs whichever kind of module Node takes it for.
  const command = resolve(outdir, "l3-verify.js");
  const builtins = {
    name: "builtins",
    setup(plugin) {
      plugin.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "builtin" }));
      plugin.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
        contents: `module.exports = process.getBuiltinModule("${path}");`,
      }));
    },
  };
  await build({
    ...shared,
    entryPoints: ["verify/command-main.ts"],
    outfile: command,
    format: "iife",
    target: "node20.19",
    banner: { js: "#!/usr/bin/env node" },
    plugins: [builtins],
  });
  chmodSync(command, 0o755);

  const page = await build({
    ...shared,
    entryPoints: ["verify/page.ts"],
    format: "iife",
    target: "es2023",
    write: false,
  });
  // These occur only in strings and patterns, where the escape means the same and cannot end the script's element.
  const script = page.outputFiles[0].text.replace(/<(?=!--|\/?script)/gi, "\\x3C");
  const read = (name) => readFileSync(join(root, "verify", name), "utf8").replaceAll("\r\n", "\n");
  const style = read("page.css");
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    "img-src data:",
    "connect-src https: http:",
    "form-action 'none'",
    "base-uri 'none'",
  ];
  const html = read("page.html")
    .replace("%POLICY%", policy.join("; "))
    .replace("<!-- style -->", () => `<style>${style}</style>`)
    .replace("<!-- script -->", () => `<script>${script}</script>`);
  writeFileSync(resolve(outdir, "verifier.html"), html);
}
