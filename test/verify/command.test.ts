import { copyFileSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../verify/core/limits.js";
import { builtFile, runNode } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { brief, fileOf, folderOf, run, verdictFor } from "./support.js";
import { forkOf, story, TestLog, witness } from "./writer.js";

const { log, bundles } = story();

test.each(["l3-verify.js", "l3-verify.mjs", "l3-verify"])(
  "the built file runs alone as %s, with each exit status",
  async (name) => {
    const alone = join(tempDir(), name);
    copyFileSync(builtFile("l3-verify.js"), alone);
    expect(readFileSync(alone, "utf8")).toMatch(/^#!\/usr\/bin\/env node\n/);
    const outcome = async (key, files) => {
      const { status, stdout, stderr } = await runNode([alone, key, "--from", folderOf(files)]);
      return [status, stdout.split("\n")[0], stderr.split("\n").length - 1];
    };
    expect(await outcome(log.key, bundles)).toEqual([0, "Verified.", 0]);
    expect(await outcome(new TestLog("other").key, bundles)).toEqual([1, "Failed.", 0]);
    expect(await outcome(log.key.slice(0, -1), bundles)).toEqual([2, "", 1]);
    expect(await outcome(log.key, bundles.slice(1))).toEqual([3, "Could not check.", 0]);
  },
);

test.each([
  [[log.key], "bad_usage"],
  [["--from", "."], "bad_usage"],
  [[log.key, "--form", "."], "bad_usage"],
  [[log.key, "extra", "--from", "."], "bad_usage"],
  [[log.key, "--from", "a", "--from", "b"], "bad_usage"],
  [[log.key, "--from", "verify", "--since", ""], "bad_usage"],
  [[log.key, "--from", "verify", "--rpc", "http://127.0.0.1:1"], "bad_usage"],
  [[log.key, "--from", "verify", "--quorum", "1"], "bad_usage"],
  [[log.key, "--network", "testnet"], "bad_usage"],
  [[log.key, "--network", "localnet"], "bad_usage"],
  [[log.key, "--network", "localnet", "--rpc", "localhost:1", "--gateway", "localhost:2"], "bad_usage"],
  [[log.key, "--from", "no-such-folder"], "bad_path"],
  [[log.key, "--from", "LICENSE"], "bad_path"],
  [[log.key, "--file", "verify"], "bad_path"],
  [[log.key, "--file", "LICENSE"], "file_unknown"],
  [[log.key, "--from", "verify", "--since", "LICENSE"], "file_unknown"],
  [["LICENSE", "--from", "verify"], "key_malformed"],
])("bad usage is one line and exit 2: %#", async (argv, code) => {
  expect(await run(argv)).toEqual({
    exit: 2,
    stdout: "",
    stderr: expect.stringMatching(`^l3-verify: .* \\[${code}\\]\n$`),
  });
});

test("files saved by Windows, or pasted with stray blanks, read the same", async () => {
  const windows = (text) => fileOf(`\ufeff${text.replaceAll("\n", " \r\n")}\r\n`);
  const folder = folderOf(bundles.map((bundle) => `\ufeff${JSON.stringify(bundle, null, 2).replaceAll("\n", "\r\n")}`));
  writeFileSync(join(folder, "._0.json"), "\0\x05");
  const [key, since, proof] = [windows(log.key), fileOf(log.checkpoint(7).trim()), windows(log.proof(3))];
  expect(brief(await verdictFor(key, "--from", folder, "--since", since, "--file", proof))).toBe("verified");
});

test("input past a limit is refused unread", async () => {
  const folder = folderOf(["{}"]);
  truncateSync(join(folder, "0.json"), LIMITS.fileBytes + 1);
  expect(brief(await verdictFor(log.key, "--from", folder))).toBe("unchecked too_large");
  expect(brief(await verdictFor(log.key, "--file", join(folder, "0.json")))).toBe("unchecked too_large");
});

test("a file's name cannot write on the terminal", async () => {
  const folder = folderOf([]);
  writeFileSync(join(folder, "a\x1b[2J\rVerified.\u202e.json"), "x");
  const { stdout } = await run(log.key, "--from", folder);
  expect(stdout).toContain("a\ufffd[2J\ufffdVerified.\ufffd.json");
});

describe(".tlog-proof", () => {
  const verify = async (proof, ...more) => brief(await verdictFor(log.key, "--file", fileOf(proof), ...more));

  test("proves the entry that it carries, or one given apart", async () => {
    expect((await verdictFor(log.key, "--file", fileOf(log.proof(8)))).file).toMatchObject({
      kind: "tlog-proof",
      entry: log.entry(8),
    });
    const bare = log.proof(8, 14, { carry: false });
    expect(await verify(bare, "--entry", fileOf(`${log.texts[8]}\n`))).toBe("verified");
    expect(await verify(bare, "--entry", fileOf(log.texts[9]))).toBe("failed inclusion_failed");
    expect(await verify(bare)).toBe("input bad_usage");
    expect(await verify(log.proof(8).replace("index 8", "index 9"))).toBe("failed inclusion_failed");
    expect(await verify(log.proof(8).replace("index 8", "index 08"))).toBe("failed proof_malformed");
    expect(await verify(new TestLog("other").grow(3).proof(1))).toBe("failed wrong_key");
  });

  test("alone takes --entry, which with any other file would go unchecked", async () => {
    const files = ["--file", fileOf(log.checkpoint()), "--entry", fileOf(log.texts[2])];
    expect(brief(await verdictFor(log.key, files))).toBe("input bad_usage");
  });

  test("is held against the anchors when they are named", async () => {
    const from = ["--from", folderOf(bundles.slice(0, 2))];
    expect(await verify(log.proof(8, 9), from)).toBe("verified");
    expect(await verify(log.proof(8, 14), from)).toBe("verified");
    expect(await verify(log.proof(12, 14), from)).toBe("unchecked not_anchored");
    expect(await verify(forkOf(1, 9).proof(0), from)).toBe("failed fork");
    expect(await verify(forkOf(1, 20).proof(5), from)).toBe("failed fork");
    expect(await verify(log.proof(3, 5), "--from", folderOf([bundles[0], bundles[2]]))).toMatch(
      /^unchecked bundle_missing/,
    );
  });
});

describe("a quorum of witnesses", () => {
  const [a, b, c] = ["a", "b", "c"].map((name) => witness(`${name}.example/w`));
  const required = (...witnesses) => witnesses.flatMap(({ key }) => ["--witness", key]);
  const withNewest = (checkpoint) => [
    "--from",
    folderOf([bundles[0], bundles[1], { ...bundles[2], log: { ...bundles[2].log, checkpoint } }]),
  ];
  const verify = async (...argv) => brief(await verdictFor(log.key, ...argv));

  test("is counted on the newest checkpoint", async () => {
    const two = withNewest(b.cosign(a.cosign(log.checkpoint())));
    expect(await verify(two, required(a, b, c), "--quorum", "2")).toBe("verified");
    expect(await verify(two, required(a, b, c))).toBe("unchecked quorum_not_met");
    expect(await verify(two, required(a, b, c), "--since", fileOf(c.cosign(log.checkpoint())))).toBe("verified");
    expect(await verify(two, required(a, b, c), "--since", fileOf(c.cosign(log.checkpoint(11))))).toBe(
      "unchecked quorum_not_met",
    );
    expect(await verify(two, required(a), "--quorum", "0")).toBe("input bad_usage");
    expect(await verify(two, "--witness", log.key)).toBe("input key_malformed");
  });

  test("counts a key once, however often and under whatever names it signs", async () => {
    const alias = witness("alias.example/w", "a.example/w");
    const from = withNewest(alias.cosign(a.cosign(a.cosign(log.checkpoint()))));
    expect(await verify(from, required(a, alias, b), "--quorum", "2")).toBe("unchecked quorum_not_met");
  });

  test("fails on a cosignature made for another checkpoint", async () => {
    const moved = `${log.checkpoint()}${a.cosign(log.checkpoint(5)).split("\n").at(-2)}\n`;
    expect(await verify(withNewest(moved), required(a))).toBe("failed cosignature_invalid");
  });

  test("applies to a file when no anchors are named", async () => {
    expect(await verify("--file", fileOf(a.cosign(log.checkpoint())), required(a))).toBe("verified");
    expect(await verify("--file", fileOf(log.proof(3)), required(a))).toBe("unchecked quorum_not_met");
  });
});

test("the manual lists every code that the verifier can give", () => {
  const source = readdirSync("verify", { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => readFileSync(join("verify", name), "utf8"))
    .join("");
  const codes = [...source.matchAll(/\b(?:failed|unchecked|unusable|broken|Problem)\(\s*"([a-z_]+)"/g)].map(
    ([, code]) => code,
  );
  const manual = readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => readFileSync(join("docs", name), "utf8"))
    .join("");
  expect(codes.length).toBeGreaterThan(40);
  expect([...new Set(codes)].filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});

test("the manual's reading order names each file of the verifier, and no other", () => {
  const order = readFileSync("docs/verifying.md", "utf8").split("| Folder | Read, in this order |")[1];
  const rows = [...order.matchAll(/^\| `([\w/]+)` \|([^|]*)/gm)];
  const listed = rows.flatMap(([, folder, files]) => files.split(",").map((file) => join(folder, file.trim())));
  const folders = rows.map(([, folder]) => join(folder, "."));
  const present = folders.flatMap((folder) => readdirSync(folder).map((file) => join(folder, file.split(".")[0])));
  expect(new Set([...listed, ...folders])).toEqual(new Set(["verify", ...present]));
});
