// SQLite's own check of the file: its pages, and each index against its table.

import { attempt } from "../../../base/attempt.js";
import { partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import type { Sql } from "../sqlite/sql.js";
import { Problems } from "./problems.js";
import { hashOfHead } from "./sound-head.js";
import type { Threads } from "./threads.js";

function checkFile(sql: Sql, problems: Problems): void {
  for (const finding of sql.values<string>("PRAGMA integrity_check(5)")) {
    if (finding !== "ok") problems.add("store_damaged", `SQLite finds the file damaged: ${finding}`);
  }
}

/** Checks the file and then its contents. With threads it does both at once, and reports the same in the same order. */
export function checkFileAnd(
  checkContents: (problems: Problems) => void,
  store: Reader,
  problems: Problems,
  threads?: Threads,
): void {
  const { sql } = partsOf(store);
  // A store that can only be read may be a copy in memory.
  const thread = sql.refusal ? undefined : threads?.start<string, string | null>("checkFile");
  if (!thread) {
    checkFile(sql, problems);
    checkContents(problems);
    return;
  }
  thread.ask(sql.database.name);
  const ofContents = new Problems();
  try {
    checkContents(ofContents);
  } finally {
    const soundHead = thread.answer();
    const isThisSnapshotSound = typeof soundHead === "string" && soundHead === attempt(() => hashOfHead(sql.database));
    if (!isThisSnapshotSound) checkFile(sql, problems);
    problems.addAll(ofContents);
  }
}
