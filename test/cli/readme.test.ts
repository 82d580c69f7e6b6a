import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { builtFile, runNode } from "../support/commands.js";
import { filesUnder, tempDir, volumeDir } from "../support/files.js";

const readme = readFileSync("README.md", "utf8");
const example = (language, start) => new RegExp(`\`\`\`${language}\n(${start}[^\`]+)\`\`\``).exec(readme)[1];

describe.each([
  ["on a laptop", tempDir],
  ["in a container whose project folder is a volume", volumeDir],
])("%s", (_, projectDir) => {
  const newUser = () => ({ HOME: tempDir(), XDG_DATA_HOME: "", XDG_STATE_HOME: "" });

  test("the README's commands run, and end in a stranger's verdict", () => {
    const commands = ["memseal", "l3-verify"].map((name) => `${name}() { "$NODE" "$DIST/${name}.js" "$@"; }`);
    const env = { ...process.env, ...newUser(), NODE: process.execPath, DIST: builtFile("") };
    const script = ["set -e", ...commands, example("sh", "memseal ")].join("\n");
    const output = execFileSync("bash", ["-c", script], { cwd: projectDir(), env, encoding: "utf8", stdio: "pipe" });
    expect(output).toMatch(/\[ines\] Allergic to walnuts[\s\S]*Forgot 1 record[\s\S]*verified/i);
  });

  test("the README's program prints what it says, and does again for a new home folder", async () => {
    const program = example("js", "import").replace('"memseal"', JSON.stringify(pathToFileURL(builtFile("index.js"))));
    const cwd = projectDir();
    for (const env of [newUser(), newUser()]) {
      const { stdout, stderr } = await runNode(["--input-type=module", "-e", program], { cwd, env });
      expect([stdout.trim(), stderr]).toEqual([/; \/\/ (.+)/.exec(program)[1], ""]);
      const [pin, noteOfPath] = [/memseal.(Data.)?pins.[0-9a-f]{32}/, /memseal.(Data.)?pins.paths/];
      const files = [...filesUnder(env.HOME).keys()].sort();
      expect(files).toEqual([expect.stringMatching(pin), expect.stringMatching(noteOfPath)]);
    }
  });
});

test("every link in the manual, and every test that it names, leads to a file", () => {
  const pages = [
    "README.md",
    "SECURITY.md",
    ...readdirSync("docs")
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const targets = pages.flatMap((page) => {
    const text = readFileSync(page, "utf8");
    const links = [...text.replace(/`[^`\n]*`/g, "").matchAll(/\]\(([^)#:]+)(?:#[^)]*)?\)/g)].map(([, target]) =>
      join(dirname(page), target),
    );
    return [...links, ...[...text.matchAll(/`((?:test|bench)\/[\w/.-]+)`/g)].map(([, path]) => path)];
  });
  expect(targets.length).toBeGreaterThan(50);
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});
