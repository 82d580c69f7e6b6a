// One record in full, over the view that it was opened from.
import { call, type ResultOf, type WireRecord } from "./api.js";
import { allFacts, card, fullText, statusBadge } from "./cards.js";
import { actions, button, loaded, longList } from "./controls.js";
import { badge, type Child, code, el, facts, note, section, stored } from "./dom.js";
import { forgetRecord } from "./forget.js";
import { ANCESTORS_DRAWN, lineagePicture } from "./lineage.js";
import { decisionButtons, holdBadges } from "./review.js";
import { changed, leaveRecord, recordHref } from "./shell.js";
import { capitalised, count, moment } from "./words.js";

const VERSIONS_SHOWN = 10;

const loadedSection = (title: string, produce: () => Promise<Child>) => section(title, loaded(produce));

async function history({ id }: WireRecord): Promise<Child> {
  const versions = await call("timeline", { id });
  if (versions.length === 1) return note("This is its only version.");
  function versionCard(version: WireRecord): HTMLElement {
    const { valid_from, valid_to } = version;
    const span = valid_to ? `${moment(valid_from)} to ${moment(valid_to)}` : `Since ${moment(valid_from)}`;
    const item = card(version, span, version.status === "active" && statusBadge(version));
    if (version.id === id) item.ariaCurrent = "true";
    return item;
  }
  return longList(versions.toReversed(), VERSIONS_SHOWN, versionCard);
}

function verdict({ barrier, warrant }: ResultOf<"standing">): string {
  if (barrier === "slashed") return "It, its source or something that it rests on is slashed.";
  if (barrier === "compromised") return "It came while the key that attested it was compromised.";
  if (barrier === "orphan") return "It has neither a source nor a parent.";
  if (warrant === "earned") return "Relying on it has turned out well.";
  if (warrant === "corroborated") return "Independent sources bear it out.";
  return "It has not earned trust by its outcomes, and too few independent sources bear it out.";
}

function signature({ valid, pinned, key, void: why }: NonNullable<ResultOf<"provenance">["attestation"]>): Child {
  const ifValid = pinned
    ? badge("Valid, by a pinned key", "good")
    : badge("Valid, by a key that is not pinned", "warn");
  const ifNot = { compromised: "By a compromised key", other_store: "For another store", invalid: "Invalid" };
  return [valid ? ifValid : badge(ifNot[why ?? "invalid"], "bad"), " ", code(key)];
}

async function standing({ id, attestation }: ResultOf<"provenance">): Promise<Child> {
  const judged = await call("standing", { id });
  const { passes, barrier, good, bad, witnesses } = judged;
  const gate = passes ? badge("Passes", "good") : badge("Does not pass", barrier ? "bad" : "plain");
  return facts({
    Gate: [gate, " ", verdict(judged)],
    Outcomes: good + bad > 0 && `${good} good, ${bad} bad`,
    Witnesses:
      witnesses.length > 0 &&
      witnesses.map((witness) => el("a", { class: "tag", href: recordHref(witness.id) }, stored(witness.source))),
    Signature: attestation && signature(attestation),
  });
}

function receipt({ id, receipt, anchors }: ResultOf<"provenance">): Child {
  const anchored = anchors.map(({ network, size, day, transaction, block_time }) => {
    const where = network === "folder" ? "In a folder" : `On ${network}`;
    const words = `${where}, ${block_time ? moment(block_time) : day}, covering ${count(size, "receipt")}`;
    return el("div", {}, words, transaction && el("div", {}, code(transaction)));
  });
  return [
    facts({
      "Record id": code(id),
      "Log entry": `No. ${receipt.seq.toLocaleString()}, of ${receipt.day}`,
      "Leaf hash": code(receipt.leaf),
      Anchor: anchors.length > 0 ? anchored : ["Not anchored yet. Run ", code("memseal l3"), "."],
    }),
    note("This is the store's own account. ", code("memseal prove"), " gives a proof that anyone can check."),
  ];
}

function decided(): void {
  leaveRecord();
  changed();
}

export async function recordPage(id: string): Promise<Child> {
  const [record, provenance] = await Promise.all([
    call("get", { id }),
    call("provenance", { id, limit: ANCESTORS_DRAWN }),
  ]);
  const isHeld = record.status === "held";
  const badges = [statusBadge(record), badge(capitalised(record.kind)), record.private && badge("Private")];
  return [
    el("p", { class: "byline" }, badges, isHeld && holdBadges(record)),
    fullText(record),
    allFacts(record),
    actions(
      isHeld && decisionButtons(record, decided),
      button("Forget…", () => forgetRecord(id), "risky"),
    ),
    loadedSection("History", () => history(record)),
    loadedSection("Lineage", () => lineagePicture(provenance)),
    loadedSection("Standing", () => standing(provenance)),
    section("Receipt and anchor", receipt(provenance)),
  ];
}
