import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { launch } from "../doors/support.js";
import { projectOf, userOf } from "./support.js";

describe.each(["pack", "git"])("installed from %s", (way) => {
  const project = projectOf(way);
  const shipped = (name) => readFileSync(join(project, "node_modules/memseal", name), "utf8");

  test("it has no optional peer, and only SQLite's driver runs an install script", () => {
    const { packages } = JSON.parse(readFileSync(join(project, "package-lock.json"), "utf8"));
    const nameOf = (path) => path.split("node_modules/").at(-1);
    const heavy = /^(@ardrive|@dha-team|@solana|@google|@huggingface|@langchain|@llamaindex|@openai)\/|onnx|litesvm/;
    const names = Object.keys(packages).map(nameOf);
    expect(names).toContain("zod");
    expect(names.filter((name) => heavy.test(name) || name in manifest.peerDependencies)).toEqual([]);
    const scripted = Object.keys(packages).filter((path) => packages[path].hasInstallScript);
    expect(scripted.map(nameOf)).toEqual(["better-sqlite3"]);
  });

  test("the demo anchors to a folder, says what it skipped, and ends well", () => {
    const { status, stdout, stderr } = userOf(project).run("memseal", "demo");
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/Anchored to a folder.*\n.*Skipped the loopback network\..* npm install .*litesvm/);
    expect(stdout).toContain("l3-verify on the folder: verified");
  });

  test("the README's commands end in a stranger's verdict, and another key's is a failure", () => {
    const { run } = userOf(project);
    const [, commands] = /```sh\n(memseal [^`]+)```/.exec(shipped("README.md"));
    const { status, stdout } = run("bash", "-ec", commands);
    expect(stdout).toMatch(/Allergic to walnuts[\s\S]*Forgot 1 record[\s\S]*verified/i);
    expect(status).toBe(0);
    run("memseal", "remember", "Another store", "--db", "other.db");
    const otherKey = run("memseal", "identity", "--db", "other.db").stdout.trim();
    expect(run("l3-verify", otherKey, "--file", "report.html").status).toBe(1);
  });

  test("the packages that are loaded only on use are there", () => {
    const { run, home } = userOf(project);
    writeFileSync(join(home, "facts.csv"), "text\nRestores clocks\n");
    writeFileSync(join(home, "facts.md"), "---\ntags: [home]\n---\n- Lives in Porto\n");
    for (const file of ["facts.csv", "facts.md"]) expect(run("memseal", "import", file).status).toBe(0);
    writeFileSync(join(home, "times.csv"), "text,valid_from\nMoved,2024-07-01 12:00\n");
    expect(run("memseal", "import", "times.csv", "--time-zone", "Europe/Oslo").status).toBe(0);
    expect(run("memseal", "recall", "restoring").stdout).toContain("Restores clocks");
    expect(run("memseal", "recall", "Porto").stdout).toContain("Lives in Porto");
  });

  test("an MCP client started with the printed settings remembers and recalls", async () => {
    const { run, env } = userOf(project);
    const { mcpServers } = JSON.parse(run("memseal", "mcp", "--print-config").stdout);
    expect(mcpServers.memseal.args[0]).toContain(project);
    const { call } = await launch({ ...mcpServers.memseal, env });
    await call("memory_write", { content: "The parcel goes to Porto" });
    expect(JSON.stringify(await call("memory_search", { query: "parcel" }))).toContain("goes to Porto");
  });

  test("the viewer serves its page", async () => {
    const { run, env } = userOf(project);
    run("memseal", "remember", "Allergic to walnuts");
    const viewer = spawn("memseal", ["viewer", "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void viewer.kill());
    const [line] = await once(createInterface({ input: viewer.stdout }), "line");
    const page = await fetch(new URL("/", JSON.parse(line).url));
    expect([page.status, await page.text()]).toEqual([200, expect.stringContaining("<title>")]);
  });

  test("each subpath has its types, and is imported or names its framework", () => {
    const { program } = userOf(project);
    const frameworks = {
      "./langgraph": "@langchain/langgraph-checkpoint",
      "./llamaindex": "@llamaindex/core",
      "./openai-agents": "@openai/agents-core",
    };
    for (const [subpath, { types }] of Object.entries(manifest.exports).filter(([name]) => !name.endsWith(".json"))) {
      expect(existsSync(join(project, "node_modules/memseal", types)), types).toBe(true);
      const { stdout } = program(`console.log(Object.keys(await import("memseal${subpath.slice(1)}")).length > 0)`);
      const peer = frameworks[subpath];
      if (peer) {
        expect(stdout).toMatch(/^MemsealError missing_package /);
        expect(stdout).toContain(`Run: npm install "${peer}@${manifest.peerDependencies[peer]}"\n`);
      } else {
        expect(stdout, subpath).toBe("true\n");
      }
    }
  });

  test("a strict TypeScript program compiles with no other package, and runs", () => {
    const { run, home } = userOf(project);
    copyFileSync("test/install/program.ts", join(project, "program.ts"));
    const compilerOptions = {
      strict: true,
      skipLibCheck: false,
      exactOptionalPropertyTypes: true,
      noUncheckedIndexedAccess: true,
      module: "nodenext",
      target: "es2022",
      lib: ["es2022"],
      types: [],
    };
    writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["program.ts"] }));
    const compiled = run(resolve("node_modules/.bin/tsc"), "-p", project);
    expect([compiled.stdout, compiled.status]).toEqual(["", 0]);
    expect(run("node", join(project, "program.js")).stdout).toBe("Allergic to walnuts true true true verified input\n");
    expect(existsSync(join(home, "typed.db"))).toBe(true);
  });

  test("bundled code comes with its licence", () => {
    const licenceOf = (name) => readFileSync(join(project, "node_modules", name, "LICENSE"), "utf8").trim();
    expect(shipped("dist/THIRD-PARTY-LICENCES")).toContain(licenceOf("zod"));
    for (const file of ["dist/l3-verify.js", "dist/verifier.html", "dist/verify.js", "dist/verify-browser.js"]) {
      for (const name of ["@noble/ciphers", "@noble/ed25519", "@noble/hashes", "@scure/base"]) {
        expect(shipped(file).includes(licenceOf(name)), `${name} in ${file}`).toBe(true);
      }
    }
  });
});
