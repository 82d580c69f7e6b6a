// What timestamps prove to a reader: of a folder, of a document, and of a monitor's silence.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseVerifierKey } from "../../verify/core/note.js";
import { openExcerpt } from "../../verify/documents/excerpt.js";
import { loggedByOf } from "../../verify/documents/logged-by.js";
import { fromFolder } from "../../verify/log/folder.js";
import { checkLog } from "../../verify/log/log.js";
import { run } from "../../verify/run.js";
import { DISK } from "../../verify/ui/command-disk.js";
import { bundleFiles } from "../../verify/ui/command-files.js";
import { verify } from "../../verify/ui/library.js";
import { edited, signedAgain } from "../audit/support.js";
import { authority, makeAuthority } from "../support/authority.js";
import { renderPage } from "../support/documents.js";
import { filesUnder } from "../support/files.js";
import { brief, fileOf, verdictFor } from "../verify/support.js";
import { hoursOf, signedText, timedStore, tokensIn } from "./support.js";

const stranger = makeAuthority({ name: "Stranger" });

describe("a folder", () => {
  async function anchored(options = {}) {
    const store = await timedStore();
    const { size } = await store.l3.anchor({ to: store.to, tsa: store.tsa.url, ...options });
    const verdict = (...roots) =>
      verdictFor(
        store.key,
        "--from",
        store.to,
        roots.flatMap((root) => ["--tsa-cert", fileOf(root.pem)]),
      );
    return { ...store, size, verdict, text: signedText(await store.memory.checkpoint()) };
  }

  test.each(["receipts", "checkpoint"])(
    "of %s is dated under the root, and the verdict says what that leaves open",
    async (publish) => {
      const { verdict, tsa, size } = await anchored({ publish });
      const { timestamps, proven, not_proven } = await verdict(stranger, tsa);
      expect(timestamps).toEqual([{ size, time: "2026-03-01T09:00:00.000Z", authority: "Test Authority" }]);
      expect(proven).toContainEqual(expect.stringContaining("had been logged by 2026-03-01T09:00:00.000Z"));
      expect(not_proven).toContainEqual(expect.stringMatching(/revocation is not checked.*excludes no other history/));
    },
  );

  test("with no root given, a token is neither proof nor failure", async () => {
    const { verdict, to } = await anchored();
    writeFileSync(join(to, "broken.tsr"), "x");
    const { exit, timestamps, proven, not_proven } = await verdict();
    expect([exit, timestamps, proven.join()]).toEqual([0, undefined, expect.not.stringContaining("timestamp")]);
    expect(not_proven).toContainEqual(expect.stringMatching(/2 timestamps.*--tsa-cert/));
  });

  test("with no token under the roots it could not be checked, and a stranger's token beside one changes nothing", async () => {
    const { verdict, tsa, to, text } = await anchored();
    expect(brief(await verdict(stranger))).toBe("unchecked timestamp_untrusted");
    writeFileSync(join(to, "early.tsr"), stranger.stamp(text, { time: "2020-01-01" }));
    const beside = await verdict(tsa);
    expect([hoursOf(beside.timestamps), JSON.stringify(beside).includes("Stranger")]).toEqual([["09"], false]);
    for (const path of tokensIn(to)) rmSync(path);
    expect(brief(await verdict(tsa))).toBe("unchecked timestamp_untrusted");
  });

  test("a token that is broken, or of another message, fails beside a good one", async () => {
    const { verdict, tsa, to, text } = await anchored();
    const beside = async (reply) => writeFileSync(join(to, "more.TSR"), reply) ?? brief(await verdict(tsa));
    expect(await beside(tsa.stamp(text, { hash: "sha384" }))).toBe("verified");
    expect(await beside(tsa.stamp(text).subarray(0, -1))).toBe("failed timestamp_invalid");
    expect(await beside(tsa.stamp(text.trim()))).toBe("failed timestamp_mismatch");
    expect(await beside(stranger.stamp("hello"))).toBe("failed timestamp_mismatch");
    expect(await beside(Buffer.alloc(70_000))).toBe("unchecked too_large");
  });

  test("a token bounds the days of the entries", async () => {
    const { verdict, tsa, to, text } = await anchored();
    writeFileSync(join(to, "early.tsr"), tsa.stamp(text, { time: "2026-02-20" }));
    expect(brief(await verdict(tsa))).toBe("failed dated_after_anchor");
  });

  test("the library takes the files and the root with no disk", async () => {
    const { key, to, tsa } = await anchored();
    const from = [...filesUnder(to)].map(([name, bytes]) => new File([bytes], name));
    expect(hoursOf((await verify(key, { from, tsaCert: tsa.pem })).timestamps)).toEqual(["09"]);
  });

  test("a monitor counts silence from a token, but never past the signed day", async () => {
    const { key, to, tsa, l3, clock, text } = await anchored();
    const options = { from: to, maxAge: "2h", tsaCert: tsa.pem };
    const watch = async (more = {}) => {
      const verdict = await run(key, { ...options, ...more }, DISK, clock);
      return `${brief(verdict)} ${verdict.monitor.dated_by}`;
    };
    clock.advance(3 * 3_600_000);
    expect([await watch(), await watch({ tsaCert: undefined })]).toEqual(["failed silence timestamp", "verified day"]);
    await l3.anchor({ all: true, heartbeat: true });
    expect(await watch()).toBe("verified timestamp");
    clock.advanceDays(3);
    // Anyone who knows the checkpoint can get this.
    writeFileSync(join(to, "fresh.tsr"), tsa.stamp(text));
    expect(await watch()).toBe("failed silence timestamp");
    await l3.anchor({ all: true, heartbeat: true });
    expect(await watch()).toBe("verified timestamp");
    clock.advanceDays(1);
    await l3.anchor({ to, heartbeat: true });
    expect(await watch()).toBe("verified day");
  });
});

describe("a document", () => {
  /** Tokens at 9, 10, 11 and 12. A record is written before the first, and erased before the third. */
  async function erased() {
    const store = await timedStore();
    const { memory, l3, tsa, next, id, key, to } = store;
    const later = [];
    for (let hour = 9; hour <= 12; hour++) {
      if (hour === 11) await memory.forget(id, { requestId: "DSR-1" });
      await l3.anchor({ to, tsa: tsa.url });
      later.push(await next());
    }
    const verdict = (document, ...more) =>
      verdictFor(key, "--file", fileOf(document), "--tsa-cert", tsa.rootFile, more);
    return { ...store, later, verdict, certificate: await memory.erasureCertificate("DSR-1") };
  }

  test("carries just the tokens that it needs, and is enough by itself", async () => {
    const { memory, id, later, verdict, certificate, key } = await erased();
    const documents = [
      certificate,
      await memory.prove(later[0]),
      await memory.prove(id),
      await memory.governanceReport(),
    ];
    const needed = [["11"], ["10"], ["09", "11"], ["11", "12"]];
    expect(documents.map(({ timestamps }) => hoursOf(timestamps))).toEqual(needed);
    for (const [i, document] of documents.entries())
      expect(hoursOf((await verdict(document)).timestamps)).toEqual(needed[i]);
    expect(hoursOf((await verdict(renderPage(certificate))).timestamps)).toEqual(["11"]);
    const rootless = await verdictFor(key, "--file", fileOf(certificate));
    expect([rootless.exit, rootless.timestamps]).toEqual([0, undefined]);
    expect(rootless.not_proven).toContainEqual(expect.stringContaining("--tsa-cert"));
    const undated = await memory.prove(later[3]);
    const both = await verdict(certificate, "--file", fileOf(undated));
    expect(both.files.map(brief)).toEqual(["verified", "unchecked timestamp_untrusted"]);
  });

  test("proves a deadline by the tokens over its extension and its closing, and not by a late one", async () => {
    const { memory, l3, tsa, clock, key } = await timedStore();
    const stamped = () => l3.anchor({ tsa: tsa.url });
    for (const id of ["A", "B"]) await memory.requests.open(id, { type: "access" });
    await stamped();
    await memory.requests.extend("A", { reason: "It is complex" });
    await stamped();
    await memory.requests.close("B");
    clock.advanceDays(40);
    await memory.requests.close("A");
    await stamped();
    const report = await memory.governanceReport();
    const deadlines = async (...more) =>
      (await verdictFor(key, "--file", fileOf(report), more)).file.register.deadlines.map(({ deadline }) => deadline);
    expect(report.timestamps).toHaveLength(2);
    expect(await deadlines("--tsa-cert", tsa.rootFile)).toEqual(["met", "not_proven"]);
    expect(await deadlines()).toEqual(["not_proven", "not_proven"]);
  });

  test("carries one of each authority, since a reader may trust either", async () => {
    const { memory, l3, later, clock, key } = await erased();
    const second = await authority({ clock, name: "Second" });
    await l3.anchor({ tsa: second.url });
    const disclosure = await memory.prove(later[0]);
    expect(hoursOf(disclosure.timestamps)).toEqual(["10", "13"]);
    const verdict = await verdictFor(key, "--file", fileOf(disclosure), "--tsa-cert", second.rootFile);
    expect(hoursOf(verdict.timestamps)).toEqual(["13"]);
  });

  test("cannot be given an earlier time by its owner", async () => {
    const { context, memory, id, verdict, certificate, tsa, key } = await erased();
    const [early] = (await memory.prove(id)).timestamps;
    const [{ size, root }] = certificate.timestamps;
    const text = `${parseVerifierKey(key).name}\n${size}\n${Buffer.from(root, "hex").toString("base64")}\n`;
    const told = async (lie) =>
      brief(
        await verdict(
          signedAgain(
            context,
            edited(certificate, (copy) => Object.assign(copy.timestamps[0], lie)),
          ),
        ),
      );
    const time = "2026-02-01T00:00:00.000Z";
    const by = (signer, authority) => ({ time, authority, token: signer.stamp(text, { time }).toString("base64") });
    expect(await told({})).toBe("verified");
    expect(await told({ time })).toBe("failed timestamp_mismatch");
    expect(await told({ authority: "Another" })).toBe("failed timestamp_mismatch");
    expect(await told({ token: early.token, time: early.time })).toBe("failed timestamp_mismatch");
    expect(await told({ ...early, size })).toBe("failed consistency_failed");
    expect(await told(by(stranger, "Stranger"))).toBe("unchecked timestamp_untrusted");
    expect(await told(by(tsa, "Test Authority"))).toBe("failed dated_after_anchor");
  });

  test("an entry was logged by the earliest time that covers it, on a log that holds it", async () => {
    const { memory, id, to, key: line } = await erased();
    const key = parseVerifierKey(line);
    const { excerpt } = openExcerpt((await memory.prove(id)).evidence, key);
    const anchored = await checkLog(key, fromFolder(bundleFiles(to)));
    const { size } = anchored.newest;
    const at = (size, time, kind) => ({ size, time, kind, by: kind });
    const log = { ...anchored, fixings: [at(2, 50, "block"), at(3, 40, "witness"), at(size + 1, 70, "block")] };
    const own = [at(1, 10, "timestamp"), at(4, 60, "timestamp")];
    const times = (loggedBy) => [0, 1, 2, 3, 4, size].map((seq) => loggedBy(seq)?.time);
    expect(times(loggedByOf(excerpt, log, own))).toEqual([10, 40, 40, 60, 70, undefined]);
    expect(times(loggedByOf(excerpt, undefined, own))).toEqual([10, 60, 60, 60, undefined, undefined]);
  });
});
