import { join } from "node:path";
import { signed } from "../../src/audit/documents.js";
import { custodyOf } from "../../src/store/parts.js";
import { check } from "../../verify/check.js";
import { tempMemory, testClock } from "../support/memory.js";
import { signDocument } from "../verify/documents.js";
import { asFile, brief, fileOf, run } from "../verify/support.js";

export const NAMES = ["Amara Okafor", "Bruno Keller", "Chen Wei", "Dalia Haddad"];

/** Four people, three requests (one on time, one late, one undated), an anchor in the middle, and a hold. */
export async function clinic() {
  const clock = testClock("2026-01-05T09:00:00Z");
  const store = await tempMemory({ clock });
  const { memory } = store;
  const folder = join(store.dir, "anchors");
  const ids = {};
  for (const subject of NAMES) {
    const texts = [`${subject} booked a check-up`, `${subject} pays by invoice`];
    ids[subject] = (await memory.rememberMany(texts.map((text) => ({ text, subject, source: "front desk" })))).map(
      ({ id }) => id,
    );
  }
  await memory.l3.anchor({ to: folder });
  clock.advanceDays(20);
  await memory.forgetSubject(NAMES[0], {
    requestId: "DSR-2026-001",
    ground: "consent_withdrawn",
    receivedAt: "2026-01-12",
  });
  await memory.l3.anchor({ to: folder });
  clock.advanceDays(30);
  await memory.forgetSubject(NAMES[1], { requestId: "DSR-2026-002", ground: "objection", receivedAt: "2026-01-20" });
  clock.advanceDays(10);
  await memory.forget(ids[NAMES[2]][0]);
  await memory.holds.place({ subject: NAMES[3], matter: "Haddad v Clinic" });
  return { ...store, clock, folder, ids, key: memory.verifierKey };
}

export const verdictOn = (key, file) => check({ key, files: [asFile(file)] });
export const briefOn = async (key, file) => brief(await verdictOn(key, file));
export const withAnchors = async (key, file, ...place) =>
  JSON.parse((await run(key, "--file", fileOf(file), ...place, "--json")).stdout);

/** What a dishonest owner can do. */
export const signedAgain = (context, document) =>
  signedAs(String(document.format).endsWith("/1") ? 1 : 2, context, document);

export function signedAs(version, { store }, { signature: _, ...document }) {
  if (version === 2) return signed(store, document);
  return signDocument({ logPair: { sign: (text) => custodyOf(store).logKey.sign(Buffer.from(text)) } }, document);
}

export function edited(document, edit) {
  const copy = structuredClone(document);
  edit(copy);
  return copy;
}

/** The path of every value in a document, objects and lists included. */
const pathsOf = (value, path = []) => [
  ...(path.length > 0 ? [path] : []),
  ...(typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([name, item]) => pathsOf(item, [...path, name]))
    : []),
];

/** Changes one value, mostly to another of the same form. `choice` is any whole number. */
function changedAt(document, path, choice) {
  function other(value) {
    if (typeof value === "number") return value + 1 + (choice % 3);
    if (typeof value === "boolean") return !value;
    if (value === null) return ["2026-02-01", "text", 1][choice % 3];
    if (Array.isArray(value)) return value.length > 0 ? value.toSpliced(choice % value.length, 1) : [{}];
    if (typeof value === "object") return { ...value, extra: 1 };
    const at = choice % value.length;
    const [mark, swaps] = [value[at], /\d/.test(value[at]) ? "12" : "ab"];
    return value.slice(0, at) + (mark === swaps[0] ? swaps[1] : swaps[0]) + value.slice(at + 1);
  }
  return edited(document, (copy) => {
    const parent = path.slice(0, -1).reduce((value, name) => value[name], copy);
    parent[path.at(-1)] = other(parent[path.at(-1)]);
  });
}

/** Every value is changed in turn. Gives the paths whose change passed, as it is and once the owner signs it again. */
export async function changesThatPass({ context, key }, document, choice) {
  const passed = { unsigned: [], signed: [] };
  for (const path of pathsOf(document)) {
    const changed = changedAt(document, path, choice);
    if ((await verdictOn(key, changed)).ok) passed.unsigned.push(path.join("."));
    if (path[0] !== "signature" && (await verdictOn(key, signedAgain(context, changed))).ok)
      passed.signed.push(path.join("."));
  }
  return passed;
}
