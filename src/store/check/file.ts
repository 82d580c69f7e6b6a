// SQLite's own check of the file: its pages, and each index against its table.

import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { attempt } from "../../../base/attempt.js";
import { partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import type { Store } from "../store.js";
import type { Problems } from "./problems.js";

/** Below this, starting a thread takes longer than the check. */
const ENTRIES_WORTH_A_THREAD = 5000;

/** Not opened read-only, because SQLite then leaves CHECK constraints out. */
const IN_THREAD = `
  const { parentPort, workerData: { driver, path } } = require("node:worker_threads");
  const database = new (require(driver))(path, { fileMustExist: true });
  database.exec("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF");
  const finding = database.pragma("integrity_check(1)", { simple: true });
  database.close();
  parentPort.postMessage(finding);`;

export function checkFile(store: Reader, problems: Problems): void {
  const { sql } = partsOf(store);
  for (const finding of sql.values<string>("PRAGMA integrity_check(5)")) {
    if (finding !== "ok") problems.add("store_damaged", `SQLite finds the file damaged: ${finding}`);
  }
}

/** Starts the same check on another core, if that pays. It resolves to true only if it ran and found nothing. */
export function checkFileAside(store: Store): Promise<boolean> | undefined {
  const { sql } = partsOf(store);
  if (sql.refusal || !sql.database.open || !isLarge(store)) return undefined;
  const ask = async () => {
    const workerData = { driver: createRequire(import.meta.url).resolve("better-sqlite3"), path: sql.database.name };
    const [finding] = await once(new Worker(IN_THREAD, { eval: true, execArgv: [], workerData }), "message");
    return finding === "ok";
  };
  return ask().catch(() => false);
}

function isLarge(store: Store): boolean {
  return (attempt(() => store.read(({ size }) => size, { despite: "anything" })) ?? 0) >= ENTRIES_WORTH_A_THREAD;
}
