import { existsSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { onTestFinished } from "vitest";
import { decrypt } from "../../keys/seal.js";
import { facadeOver } from "../../src/memory/memory.js";
import { openContext } from "../../src/memory/open.js";
import { partsOf } from "../../src/store/parts.js";
import { Segments } from "../../src/store/segments.js";
import { tempDir } from "./files.js";

/**
 * A real store in a temporary folder, closed when the test ends. Pass `path` to open one again. A new one has its
 * keyring beside it, so that a copy of the folder is a whole store.
 */
export async function tempMemory({ segmentSizes = undefined, ...options } = {}) {
  const path = options.path ?? join(tempDir(), "memory.db");
  const keyring = existsSync(path) ? undefined : `${path}.key`;
  const context = await openContext({ keyring, ...options, path }, segmentSizes);
  const memory = facadeOver(context);
  onTestFinished(() => memory.close());
  return { memory, context, path, dir: join(path, "..") };
}

/** A clock that moves only when told. */
export function testClock(start = "2026-01-01T00:00:00Z") {
  let now = Date.parse(start);
  return Object.assign(() => now, {
    advance(ms) {
      now += ms;
    },
    advanceDays(days) {
      now += days * 86_400_000;
    },
  });
}

/** Works on the database directly, as someone who has the file would. */
export function withDatabase(path, use) {
  const database = new Database(path);
  try {
    return use(database);
  } finally {
    database.close();
  }
}

/** The plaintext of every body and segment that the tables hold with its key, whatever the catalog says of it. */
export function everythingReadable({ store }) {
  const readAll = (reader) => {
    const { sql, slots, bodies, catalog } = partsOf(reader);
    const texts = sql.values("SELECT seq FROM bodies").map((seq) => {
      const { key, data, owner } = bodies.stored(seq);
      return key && decrypt(key, data, owner);
    });
    const opened = ["catalog", "terms", "vectors"].flatMap((kind) => {
      const segments = new Segments(kind, sql, slots, (seq) => (kind === "catalog" ? "" : catalog.fingerprint(seq)));
      return segments.list().map((info) => segments.open(info));
    });
    return Buffer.concat([...texts, ...opened].filter(Boolean)).toString();
  };
  return store.read(readAll, { despite: "anything" });
}
