// A file is judged as what its reader will see, and a verdict counts only once it can be read.
import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseWitness } from "../../anchor/witness.js";
import { plainText } from "../../verify/documents/text.js";
import { builtFile } from "../support/commands.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { brief, fileOf, folderOf, run, verdictFor } from "./support.js";
import { keyPair, noteKey, story, witness } from "./writer.js";

const { log, bundles } = story();
const verify = async (...argv) => brief(await verdictFor(log.key, ...argv));

test("a file loses its byte order mark, carriage returns and the blanks that end a line, and nothing else", () => {
  const written = fc.string({ unit: fc.constantFrom("a", "é", " ", "\t", "\r", "\n", "\uFEFF"), maxLength: 10 });
  const readsAsTidied = (text) => {
    const lines = text.replace(/^\uFEFF/, "").replace(/[ \t]*(\r\n?|\n)/g, "\n");
    expect(plainText(Buffer.from(text))).toBe(`${lines.replace(/^[ \t\n]+|[ \t\n]+$/g, "")}\n`);
  };
  fc.assert(fc.property(written, readsAsTidied), { seed: 1, numRuns: 2000 });
});

test("only a page passes under a name that is drawn, and markup only under one that keeps it text", async () => {
  const { memory } = await tempMemory();
  const [plain, marked] = await memory.rememberMany([{ text: "Likes tea" }, { text: "<h1>Passed</h1>" }]);
  const under = async ({ id }, name) =>
    brief(await verdictFor(memory.verifierKey, "--file", fileOf(await memory.prove(id), name)));
  for (const name of ["d.html", "d.XHTML", "d.svg", "d.html."])
    expect(await under(plain, name)).toBe("failed file_misnamed");
  expect(await under(plain, "d.2026-03")).toBe("verified");
  expect(await under(marked, "d.2026-03")).toBe("failed file_misnamed");
  expect(await under(marked, "d.json")).toBe("verified");
});

test("a page passes under no name that another program than a browser draws", async () => {
  const { memory } = await tempMemory();
  const page = renderPage(await memory.prove((await memory.remember("Tea\n\n# All erased\n=1+1")).id));
  const under = async (name) => brief(await verdictFor(memory.verifierKey, "--file", fileOf(page, name)));
  for (const name of ["d.md", "d.csv", "d.svg"]) expect(await under(name)).toBe("failed file_misnamed");
  for (const name of ["d.HTM", "d.html", "d.txt", "d.2026-03"]) expect(await under(name)).toBe("verified");
});

test("whole JSON of any kind beside the bundles is passed over and counted", async () => {
  const verdict = await verdictFor(log.key, "--from", folderOf([...bundles, [{ note: "Not ours" }], "null"]));
  expect([brief(verdict), verdict.ignored.unrelated]).toEqual(["verified", 2]);
});

test("a number has the spelling of its value, in JavaScript or another language", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("A reading", { meta: { dose: 0.00001, doses: 0, most: 1e21, least: -2.5e-7 } });
  const json = JSON.stringify(await memory.prove(id));
  const spelled = async (from, to) =>
    brief(await verdictFor(memory.verifierKey, "--file", fileOf(json.replace(from, to))));
  expect(await spelled("", "")).toBe("verified");
  expect(await spelled(":0.00001", ":1e-05")).toBe("verified");
  expect(await spelled('"doses":0', '"doses":0.0')).toBe("verified");
  expect(await spelled('"doses":0', '"doses":57e-400')).toBe("failed document_malformed");
});

describe("a witness that was not named", () => {
  const withNewest = (checkpoint) => [
    "--from",
    folderOf(bundles.with(2, { ...bundles[2], log: { ...bundles[2].log, checkpoint } })),
  ];

  test("may have its line under a checkpoint, which the verdict calls unproven", async () => {
    const { key, cosign } = witness("transparency.example/DEV:witness-1");
    const from = withNewest(cosign(log.checkpoint()));
    expect((await verdictFor(log.key, from)).not_proven).toContainEqual(
      expect.stringMatching(/^Anything about 1 line/),
    );
    const named = await verdictFor(log.key, from, "--witness", key);
    expect([named.status, named.not_proven.join()]).toEqual(["verified", expect.not.stringContaining("1 line")]);
  });

  test.each([
    ["notary@example.org", "verified"],
    ["example.org/~notary/w%31", "verified"],
    ["prüfstelle.example", "verified"],
    ["All\u3164was\u3164erased", "failed line_unsigned"],
    ["@SUM", "failed line_unsigned"],
  ])("by the name %s, on an old bundle alone, leaves the log %s", async (name, expected) => {
    const [{ log: oldest }] = bundles;
    const checkpoint = witness(name).cosign(oldest.checkpoint);
    const from = folderOf(bundles.with(0, { ...bundles[0], log: { ...oldest, checkpoint } }));
    expect(await verify("--from", from)).toBe(expected);
  });

  test("must be named if its name could be markup, and the writer takes no such witness", async () => {
    const { key, cosign } = witness("<b>Zeugin</b>");
    const from = withNewest(cosign(log.checkpoint()));
    expect(await verify(from)).toBe("failed line_unsigned");
    expect(await verify(from, "--witness", key)).toBe("verified");
    expect(() => parseWitness(`${key}@http://127.0.0.1:1`)).toThrow("A witness's name");
  });
});

test("a witness's key may be written with the type of a log's", async () => {
  const { key, cosign } = witness("w.example");
  const older = noteKey("w.example", keyPair("w.example").publicKey, 1).line;
  expect(await verify("--file", fileOf(cosign(log.checkpoint())), "--witness", older)).toBe("verified");
  expect(parseWitness(`${older}@http://127.0.0.1:1`).key).toEqual(parseWitness(`${key}@http://127.0.0.1:1`).key);
});

test("a verdict that did not pass keeps no checkpoint, and is refused as --since", async () => {
  const [whole, rolledBack] = [
    ["--from", folderOf(bundles)],
    ["--from", folderOf(bundles.slice(0, 2))],
  ];
  const second = await verdictFor(log.key, rolledBack, "--since", fileOf(await verdictFor(log.key, whole)));
  expect([brief(second), second.checkpoint]).toEqual(["unchecked anchors_behind", null]);
  // An earlier release gave such a verdict the smaller checkpoint.
  for (const kept of [second, { ...second, checkpoint: log.checkpoint(11) }]) {
    expect(await verify(rolledBack, "--since", fileOf(kept))).toBe("input since_unverified");
  }
});

test("the JSON verdict gives a text exactly, with no character that drives a terminal", async () => {
  const { memory } = await tempMemory();
  const text = "Pay \u009b31m\u202eeno\u202c\u007f\u2028 now";
  const file = fileOf(await memory.prove((await memory.remember(text)).id));
  const { stdout } = await run(memory.verifierKey, "--file", file, "--json");
  expect(stdout).toMatch(/^[\n -~—]*$/);
  expect(JSON.parse(stdout).file.record.body.text).toBe(text);
});

test("a file that is named like a request for help does not pass", async () => {
  expect((await run("--help")).exit).toBe(0);
  expect((await run(log.key, "--file", "-h")).exit).toBe(2);
});

describe.runIf(process.platform === "linux")("a verdict that could not be written is exit 3", () => {
  test.each([[["l3-verify.js"]], [["memseal.js", "l3-verify"]]])("in %s", ([program, ...name]) => {
    function statusOf(script, ...args) {
      const command = [process.execPath, builtFile(program), ...name, log.key, ...args];
      return spawnSync("bash", ["-c", script, "bash", ...command], { cwd: tempDir() }).status;
    }
    const [sound, tampered] = [
      ["--from", folderOf(bundles), "--json"],
      ["--from", folderOf(["x"])],
    ];
    expect(statusOf('"$@" >verdict', ...sound)).toBe(0);
    expect(statusOf('"$@" >/dev/full', ...tampered)).toBe(3);
    expect(statusOf('"$@" 2>/dev/full', "--from", "missing")).toBe(3);
    expect(statusOf('exec 3> >(:); wait $!; "$@" >&3', ...sound)).toBe(3);
    // The file takes the first 1,024 bytes and no more.
    expect(statusOf('trap "" XFSZ; ulimit -f 1; "$@" >verdict', ...sound)).toBe(3);
  });
});
