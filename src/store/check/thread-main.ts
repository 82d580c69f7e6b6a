// What one of `verify`'s threads runs. It ends when its port is closed.

import { type MessagePort, workerData } from "node:worker_threads";
import { headIfSound } from "./sound-head.js";
import type { Task } from "./threads.js";
import { unsealPage } from "./unseal.js";

const TASKS = { checkFile: headIfSound, unsealPage } satisfies Record<Task, unknown>;

const { task, port }: { task: Task; port: MessagePort } = workerData;
port.on("message", (question) => port.postMessage(TASKS[task](question)));
