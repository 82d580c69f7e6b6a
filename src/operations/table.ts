import * as audit from "./audit.js";
import * as forgetting from "./forgetting.js";
import * as keys from "./keys.js";
import * as log from "./log.js";
import * as migrate from "./migrate.js";
import type { Operation } from "./operation.js";
import * as recall from "./recall.js";
import * as records from "./records.js";
import * as review from "./review.js";
import * as sleep from "./sleep.js";
import * as trust from "./trust.js";
import * as versions from "./versions.js";
import * as workflows from "./workflows.js";

/** Each of these modules exports operations and nothing else. */
const AREAS = [records, recall, versions, forgetting, migrate, review, log, keys, audit, trust, sleep, workflows];

export const OPERATIONS: Operation[] = AREAS.flatMap((area) => Object.values<Operation>(area));

type Declared<Area = (typeof AREAS)[number]> = Area extends Record<string, Operation> ? Area[keyof Area] : never;

/** What each operation returns, by its name on the wire. `npm run generate` reads it. */
export type Results = { [Each in Declared as Each["name"]]: Awaited<ReturnType<Each["run"]>> };
