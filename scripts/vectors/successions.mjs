// Vectors of successions in folders. A checkpoint that was kept from before the theft shows which commitment came first.
import { keyPair, root, sha, TestLog } from "../../test/verify/writer.js";
import { logWith } from "./support.mjs";

const [ownersKey, thiefsKey] = [keyPair("successor"), keyPair("thief's successor")];

function committedTo({ publicKey }) {
  const key = sha("memseal-key/1\n", sha("memseal-successor/1\n", publicKey)).toString("hex");
  // No vector opens this body.
  return logWith((log) =>
    log.append({ type: "event", action: "successor", seal: { body: sha("").toString("hex"), key } }),
  );
}

const headOf = (log, size = log.size) => ({
  origin: log.origin,
  size,
  root: root(log.leaves.slice(0, size)).toString("hex"),
});

function continuing(name, continues) {
  const log = new TestLog(name);
  log.append({ type: "genesis", continues });
  return log;
}

function succession(old, next, successor, { size, root } = headOf(old)) {
  const signed = (text, field, { sign }) => `${text};${field}=${sign(text).toString("base64")}`;
  const said = signed(`memseal-succession/1;old=${old.key};new=${next.key};log=${size}:${root}`, "sig", old.logPair);
  return successor ? signed(`${said};by=${successor.publicKey.toString("hex")}`, "endorsed", successor) : said;
}

const folderOf = (log, ...statements) => [
  log.bundle(0, log.size),
  ...statements.map((text, i) => ({ name: `${i + 1}.succession`, content: `${text}\n` })),
];

const old = committedTo(ownersKey);
const [heir, thief] = [continuing("heir", headOf(old)), continuing("thief", headOf(old))];
const [owners, thiefs] = [succession(old, heir, ownersKey), succession(old, thief, thiefsKey)];
const since = old.checkpoint();
const following = (...folders) => ({ folders, follow: true, since });
const toHeir = following(folderOf(old, owners), folderOf(heir));
const stolen = committedTo(ownersKey).grow(3);
const fromTheStart = continuing("heir", headOf(old, 1));

export const successions = {
  section: "Succession",
  vectors: [
    ["followed", "verified", toHeir],
    [
      "thiefs-set-aside",
      "verified",
      following([...folderOf(old, thiefs, owners), stolen.bundle(2, 3)], folderOf(heir)),
    ],
    ["signed-by-no-key-of-the-log", "verified", { from: folderOf(old, owners.replace(";log=2:", ";log=1:")) }],
    ["not-followed", "failed succeeded", { from: [...folderOf(old, owners), stolen.bundle(2, 3)] }],
    ["nothing-shows-what-came-first", "unchecked succession_unproven", { ...toHeir, since: undefined }],
    [
      "old-keys-word-alone",
      "unchecked succession_unproven",
      following(folderOf(old, succession(old, heir)), folderOf(heir)),
    ],
    ["new-log-not-given", "unchecked successor_unseen", following(folderOf(old, owners))],
    ["statement-deleted", "unchecked succession_missing", following(folderOf(old), folderOf(heir))],
    ["another-successor-key", "failed succession_refused", following(folderOf(old, thiefs), folderOf(thief))],
    [
      "from-before-the-commitment",
      "failed succession_refused",
      following(folderOf(old, succession(old, fromTheStart, ownersKey, headOf(old, 1))), folderOf(fromTheStart)),
    ],
    [
      "two-by-the-successor-key",
      "failed succession_rivals",
      following(folderOf(old, owners, succession(old, thief, ownersKey)), folderOf(heir)),
    ],
    [
      "new-log-continues-another-head",
      "failed succession_mismatch",
      following(folderOf(old, owners), folderOf(fromTheStart)),
    ],
    ["succeeds-itself", "failed succession_loop", following(folderOf(old, succession(old, old, ownersKey)))],
    ["file-of-the-old-key", "verified", { ...toHeir, files: [old.proof(1)] }],
    [
      "file-from-after-the-last-good-size",
      "failed signed_after_succession",
      { ...toHeir, files: [stolen.checkpoint()] },
    ],
  ],
};
