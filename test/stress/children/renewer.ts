// Changes the store's keys in one way until it is killed, by the test or by itself at its `fatal`th operation.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { FolderProvider } from "../../../keys/providers/folder.js";
import { Sql } from "../../../src/store/sqlite/sql.js";
import { openEither, purgeOf, rekeyCheaply } from "./keyed-store.js";
import { input, say, textOf } from "./talk.js";

const { place, round, work, fatal } = input();
const { memory, store, under } = await openEither(place);

let [isAtWork, passed] = [false, 0];
function reach(moment) {
  if (!isAtWork || ++passed !== fatal) return;
  isAtWork = false;
  say({ moment });
  process.kill(process.pid, "SIGKILL");
}

/** `nameOf` gets the method's arguments, and gives nothing for a call that is no moment to die at. */
function watch(holder, method, nameOf, { after = false } = {}) {
  const original = holder[method];
  holder[method] = function (...given) {
    const name = nameOf(...given);
    if (name) reach(`before ${name}`);
    const result = original.apply(this, given);
    if (name && after) reach(`after ${name}`);
    return result;
  };
}

const opened = new Map();
const openSync = fs.openSync;
fs.openSync = (path, ...rest) => {
  const descriptor = openSync(path, ...rest);
  opened.set(descriptor, path);
  return descriptor;
};
function kindOf(file) {
  const path = opened.get(file) ?? file;
  if (`file:${path}`.startsWith(place.keyProvider)) return "an epoch's file";
  return path.startsWith(`${place.path}.key`) ? "the keyring" : "another file";
}
for (const verb of ["writeFile", "fsync", "rename", "link", "rm"])
  watch(fs, `${verb}Sync`, (file) => `${verb} of ${kindOf(file)}`);
syncBuiltinESMExports();
watch(Sql.prototype, "run", (source) => source === "COMMIT" && "a commit", { after: true });
watch(Sql.prototype, "run", (source) => source.includes("purge_pending = NULL") && "the end of a purge");
for (const method of ["create", "unwrap", "list", "destroy"])
  watch(FolderProvider.prototype, method, () => `the provider's ${method}`);

async function step(run, begun = {}) {
  say({ begun: work, ...begun });
  isAtWork = true;
  const result = await run();
  isAtWork = false;
  say({ done: work });
  return result;
}

const WORK = {
  async erase(turn) {
    const subject = `person ${round} ${turn}`;
    const text = textOf(subject);
    say({ inDoubt: text });
    const { id } = await memory.remember(text, { subject });
    say({ kept: text });
    const forget = () => (turn % 2 ? memory.forget(id) : memory.forgetSubject(subject));
    const { purged } = await step(forget, { inDoubt: text });
    say({ erased: text, purged: purged && purgeOf(id, place, store) });
  },
  rotate: () => step(() => memory.keys.rotate()),
  rekey: () => step(() => rekeyCheaply(store)),
  move: () => step(() => (under() === "provider" ? rekeyCheaply(store) : memory.keys.useProvider(place.keyProvider))),
  shred: () => step(() => memory.keys.shred({ keepDays: 0 })),
};

say({ isReady: true });
// The bound keeps the store small if the killer is slow to be scheduled.
for (let turn = round; turn < round + 8; turn++) await WORK[work](turn);
say({ isIdle: true });
process.stdin.resume();
