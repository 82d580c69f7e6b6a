// What an editor shows comes from the published declarations, which can lose what the source has.
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { API } from "typescript/sync";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../support/files.js";

const PROGRAM = `
  export declare const memory: import("./src/index.js").Memory;
  export declare const flows: import("./src/workflows/index.js").Workflows;`;

test("the published declarations keep each method's comment and the names of its parameters", { tags: "slow" }, () => {
  const dir = tempDir();
  execFileSync(resolve("node_modules/.bin/tsc"), ["-p", "tsconfig.build.json", "--outDir", dir]);
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
  writeFileSync(join(dir, "program.ts"), PROGRAM);
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify({ files: ["program.ts"] }));
  const compiler = new API({ cwd: dir });
  onTestFinished(() => compiler.close());
  const [{ checker }] = compiler.createSnapshot({ openProjects: [join(dir, "tsconfig.json")] }).getProjects();

  function hover(path) {
    const [root, ...names] = path.split(".");
    let symbol = checker.getMemberInModuleExports(checker.getSymbolOfSourceFile(join(dir, "program.ts")), root);
    for (const name of names) symbol = checker.getTypeOfSymbol(symbol).getProperty(name);
    return `${checker.getDocumentationCommentOfSymbol(symbol)} ${checker.typeToString(checker.getTypeOfSymbol(symbol))}`;
  }

  expect(hover("memory.remember")).toMatch(/^Seals a text .* \(text: string, options\?: RememberOptions/);
  expect(hover("memory.correct")).toMatch(/^Supersedes a record.* \(id: string, text: string, options\?: /);
  expect(hover("memory.holds.place")).toMatch(/^Until it is released.* \(target: /);
  expect(hover("memory.keys.rekey")).toMatch(/^Sets a new passphrase.* \(passphrase: string, options\?: /);
  expect(hover("memory.atomically")).toMatch(/^Runs synchronous steps.* <Result>\(steps: /s);
  expect(hover("flows.resume")).toMatch(/^The newest handoff.* \(task: string, options\?: /);
  expect(hover("flows.skills.find")).toMatch(/^The skills that may enter.* \(options\?: /);
});
