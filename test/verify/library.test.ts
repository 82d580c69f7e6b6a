import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { OPTION_LIST } from "../../verify/options.js";
import { FLAGS } from "../../verify/ui/command.js";
import { verify } from "../../verify/ui/command-library.js";
import { verify as verifyInBrowser } from "../../verify/ui/library.js";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { disclosureOf } from "./documents.js";
import { anchorAll, brief, fileOf, folderOf, run } from "./support.js";
import { story } from "./writer.js";

const { log, bundles } = story();
const printed = async (...argv) => JSON.parse((await run(...argv, "--json")).stdout);

describe("it gives what --json prints", () => {
  test.each([
    ["good evidence", bundles, "verified"],
    ["a gap", [bundles[0], bundles[2]], "unchecked"],
    ["a bundle that is cut short", [...bundles, "{"], "failed"],
  ])("of %s", async (_, held, status) => {
    const [key, from, since] = [fileOf(log.key), folderOf(held), fileOf(log.checkpoint(5))];
    const files = [fileOf(log.proof(3)), fileOf(disclosureOf(log, 3))];
    const verdict = await verify(key, { from, since, files });
    expect(verdict.status).toBe(status);
    expect(verdict).toStrictEqual(
      await printed(key, "--from", from, "--since", since, "--file", files[0], "--file", files[1]),
    );
  });

  test("of a document alone", async () => {
    const file = fileOf(disclosureOf(log, 3));
    expect(await verify(log.key, { files: file })).toStrictEqual(await printed(log.key, "--file", file));
  });

  test("of a network, and of one transaction", { tags: "slow" }, async () => {
    const net = await localnet();
    const [{ signature }] = anchorAll(net, log, bundles);
    const [place, save] = [{ network: "localnet", rpc: net.rpc, gateway: [net.gateway] }, join(tempDir(), "saved")];
    const flags = ["--network", "localnet", "--rpc", net.rpc, "--gateway", net.gateway];
    const verdict = await verify(log.key, { ...place, save });
    expect([verdict.ok, verdict.anchors]).toStrictEqual([true, (await printed(log.key, flags)).anchors]);
    expect(brief(await verify(log.key, { from: save }))).toBe("verified");
    expect(await verify(log.key, { ...place, tx: signature })).toStrictEqual(
      await printed(log.key, flags, "--tx", signature),
    );
  });
});

describe.each([
  ["Node", verify],
  ["a browser", verifyInBrowser],
])("the entry for %s", (_, verify) => {
  const from = bundles.map((bundle) => JSON.stringify(bundle));

  test("takes a file in each of its forms, and changes none of the caller's bytes", async () => {
    const text = `\ufeff${log.proof(3).replaceAll("\n", "\r\n")}`;
    const bytes = new TextEncoder().encode(text);
    const named = [new File([text], "a.tlog-proof"), { name: "b.tlog-proof", content: bytes }];
    const files = [...named, text, bytes, bytes.buffer, Buffer.from(text), new Blob([text]), disclosureOf(log, 3)];
    const verdict = await verify(log.key, { from, files });
    expect(verdict.files.map(brief)).toEqual(files.map(() => "verified"));
    expect(verdict.files.slice(0, 3).map(({ name }) => name)).toEqual(["a.tlog-proof", "b.tlog-proof", "file 3"]);
    expect(bytes).toEqual(new TextEncoder().encode(text));
  });

  test("judges a file by its name too", async () => {
    const files = { name: "report.html", content: log.checkpoint() };
    expect(brief(await verify(log.key, { files }))).toBe("failed file_misnamed");
  });

  test("goes on from its own verdict, and sees a rollback", async () => {
    const since = await verify(log.key, { from: bundles });
    expect(brief(await verify(log.key, { from, since }))).toBe("verified");
    expect(brief(await verify(log.key, { from: from.slice(0, 2), since }))).toBe("unchecked anchors_behind");
  });

  test("never takes content for a path", async () => {
    const files = { content: fileOf(log.checkpoint()) };
    expect(brief(await verify(log.key, { files }))).toBe("input file_unknown");
  });

  test.each([
    ["no options", undefined],
    ["an unknown option", { from, sinse: log.checkpoint() }],
    ["an unknown option with no value", { from, witnesses: undefined }],
    ["a name that every object has", { from, constructor: 1 }],
    ["a flag of the command alone", { from, json: true }],
    ["null", { from, since: null }],
    ["an empty list of files", { from, files: [] }],
    ["an empty list of witnesses", { from, witness: [] }],
    ["a hole among files", { from, files: [log.checkpoint(), undefined] }],
    ["a file with a member too many", { files: { content: log.checkpoint(), nmae: "a.html" } }],
    ["a number as text", { from, quorum: "1" }],
    ["an option that would go unused", { from, rpc: "http://127.0.0.1:1" }],
  ])("refuses %s", async (_, options) => {
    expect(brief(await verify(log.key, options))).toBe("input bad_usage");
  });

  test("refuses a key that is missing or no text", async () => {
    for (const key of [undefined, null, 5]) expect(brief(await verify(key, { from }))).toBe("input bad_usage");
  });
});

test("a browser's entry refuses a path", async () => {
  for (const options of [{ from: folderOf(bundles) }, { files: fileOf(log.checkpoint()) }]) {
    expect((await verifyInBrowser(log.key, options)).problems[0].message).toMatch(/a browser has none/);
  }
});

test("every flag of l3-verify is an option of the library, unless it has no bearing on a verdict", () => {
  const ofOptions = OPTION_LIST.map(({ flag }) => flag);
  expect(Object.keys(FLAGS).filter((flag) => !ofOptions.includes(flag))).toEqual(["db", "json", "watch", "interval"]);
});

test.each([
  ["verify.js", /^node:/],
  ["verify-browser.js", undefined],
])("%s holds the verifier, noble, scure and pkijs, and imports no package", async (name, mayImport) => {
  const path = builtFile(name);
  const { metafile } = await build({
    entryPoints: [path],
    bundle: true,
    external: ["*"],
    write: false,
    metafile: true,
    format: "esm",
  });
  const imports = Object.values(metafile.inputs).flatMap((input) => input.imports.map(({ path }) => path));
  expect(imports.filter((imported) => !mayImport?.test(imported))).toEqual([]);
  // esbuild heads each module's code with its path.
  const modules = readFileSync(path, "utf8").match(/^\/\/ \S+\.[cm]?[jt]s$/gm);
  expect(modules).toContain("// verify/log/verify.ts");
  const allowed = /^\/\/ verify\/|node_modules\/(@noble|@scure|pkijs|asn1js|bytestreamjs|@peculiar\/utils)\//;
  expect(modules.filter((module) => !allowed.test(module))).toEqual([]);
  const built = await import(pathToFileURL(path).href);
  expect(brief(await built.verify(log.key, { from: bundles }))).toBe("verified");
});
