// Builds the verifier as files that each need nothing else: the command, the library twice, and the page.
// None is minified, so that all can be read.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "./build-licences.mjs";

const allow = (source) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

// A crash would end with status 1, which means that the log failed its check.
const COMMAND_BANNER = `#!/usr/bin/env node
if (!process.getBuiltinModule) {
  console.error("l3-verify: This is Node " + process.version + ". Install the current long-term release, or any Node from 20.19 or 22.3 on.");
  process.exit(3);
}`;

export async function buildVerifier(root, outdir) {
  /** Each file is passed on alone, so it carries its own licences. */
  async function bundle(options) {
    const shared = { absWorkingDir: root, bundle: true, format: "iife", logLevel: "warning" };
    const { outputFiles, metafile } = await build({ ...shared, ...options, write: false, metafile: true });
    const own = readFileSync(join(root, "LICENSE"), "utf8");
    return `${outputFiles[0].text}/*!\nmemseal\n\n${own}\n${licencesOf(root, metafile)}*/\n`.replaceAll("\r\n", "\n");
  }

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
  const program = await bundle({
    entryPoints: ["verify/ui/command-main.ts"],
    target: "node20.19",
    banner: { js: COMMAND_BANNER },
    plugins: [builtins],
  });
  writeFileSync(command, program, { mode: 0o755 });

  const library = { format: "esm", target: "es2023" };
  const forNode = await bundle({ ...library, entryPoints: ["verify/ui/command-library.ts"], external: ["node:*"] });
  writeFileSync(resolve(outdir, "verify.js"), forNode);
  const forBrowsers = await bundle({ ...library, entryPoints: ["verify/ui/library.ts"] });
  writeFileSync(resolve(outdir, "verify-browser.js"), forBrowsers);

  const page = await bundle({ entryPoints: ["verify/ui/page.ts"], target: "es2023" });
  // These occur only in strings and patterns, where the escape means the same and cannot end the script's element.
  const script = page.replace(/<(?=!--|\/?script)/gi, "\\x3C");
  const read = (name) => readFileSync(join(root, "verify/ui", name), "utf8").replaceAll("\r\n", "\n");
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
