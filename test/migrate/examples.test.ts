import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { builtFile, runNode } from "../support/commands.js";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));

/** Runs an example on this run's build, through the package's own export map. */
function runExample(name) {
  const built = (_, subpath = "") => `from "${pathToFileURL(builtFile(basename(exports[`.${subpath}`].default)))}"`;
  const input = readFileSync(`examples/${name}.mjs`, "utf8").replace(/from "memseal(\/\w+)?"/g, built);
  return runNode(["--input-type=module"], { input });
}

test.each([
  ["import", "Imported 2 from mem0.\nThe same file again: 0.\nHeld about ines: Is allergic to walnuts.\nUndone: 2.\n"],
  [
    "bridge",
    `${"shadow: answered by old\n".repeat(3)}${"assist: answered by memseal\n".repeat(3)}prefer: answered by memseal\nBack in shadow.\n`,
  ],
])("the %s example runs", async (name, stdout) =>
  expect(await runExample(name)).toMatchObject({ status: 0, stderr: "", stdout }),
);
