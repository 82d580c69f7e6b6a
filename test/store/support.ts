import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { partsOf } from "../../src/store/parts.js";
import { filesUnder } from "../support/files.js";

/** Every key that a row leads to, bare and wrapped, by slot. */
export function keysOf({ store }) {
  const query = `SELECT slot, owner, use, wrapped FROM slots JOIN
    (SELECT slot, owner, 'body' AS use FROM bodies UNION ALL SELECT slot, owner, 'segment' FROM segments) USING (slot)`;
  return store.read((store) =>
    partsOf(store)
      .sql.rows(query)
      .map((row) => ({ ...row, key: partsOf(store).slots.open(row.slot, row.use, row.wrapped) })),
  );
}

/** In hex, each key that the key tree leads to, whether or not a row names its slot. */
export function keysInSlots({ store }) {
  const openAll = (reader) => {
    const { sql, slots } = partsOf(reader);
    const opened = sql
      .rows("SELECT * FROM slots")
      .map(Object.values)
      .map(([slot, wrapped]) => slots.open(slot, "body", wrapped) ?? slots.open(slot, "segment", wrapped));
    return new Set(opened.filter(Boolean).map((key) => key.toString("hex")));
  };
  return store.read(openAll, { despite: "anything" });
}

/**
 * How many traces are left of some of `keysOf`: in a file, bare or as it was wrapped, or in a slot. A renewal wraps a
 * living key anew, so a search of the files alone would miss one that was never destroyed.
 */
export function tracesOf(keys, context, dir) {
  const living = keysInSlots(context);
  const copies = keys.flatMap(({ key, wrapped }) => [key, wrapped]);
  return countOnDisk(dir, copies) + keys.filter(({ key }) => living.has(key.toString("hex"))).length;
}

/** How many of some random byte strings lie in the files under a folder. One pass, however many there are. */
export function countOnDisk(dir, needles) {
  const byStart = new Map(needles.map((needle) => [needle.readUIntLE(0, 6), needle]));
  const mayStart = new Uint8Array(2 ** 24);
  for (const needle of needles) mayStart[needle.readUIntLE(0, 3)] = 1;
  const found = new Set();
  for (const file of filesUnder(dir).values()) {
    for (let at = 0; at + 6 <= file.length; at++) {
      if (!mayStart[file[at] | (file[at + 1] << 8) | (file[at + 2] << 16)]) continue;
      const needle = byStart.get(file.readUIntLE(at, 6));
      if (needle?.equals(file.subarray(at, at + needle.length))) found.add(needle);
    }
  }
  return found.size;
}

/** Starts a second process that holds a read transaction open. Resolves to the way to end it. */
export async function holdRead(path) {
  const script = `const db = new (require("better-sqlite3"))(process.argv[1]);
    db.exec("BEGIN"); console.log(db.prepare("SELECT count(*) FROM slots").get());
    process.stdin.on("end", () => db.close()).resume();`;
  const reader = spawn(process.execPath, ["-e", script, path], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => reader.kill());
  await once(reader.stdout, "data");
  return async () => {
    reader.stdin.end();
    await once(reader, "exit");
  };
}
