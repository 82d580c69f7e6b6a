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
const AREAS: Record<string, Operation>[] = [
  records,
  recall,
  versions,
  forgetting,
  migrate,
  review,
  log,
  keys,
  audit,
  trust,
  sleep,
  workflows,
];

export const OPERATIONS: Operation[] = AREAS.flatMap((area) => Object.values(area));
