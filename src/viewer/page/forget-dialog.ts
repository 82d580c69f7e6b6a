// Forgetting: first how far it would reach, then the deed, then what came of it.
import { call, type InputOf, NoAnswer, type ResultOf } from "./api.js";
import { byline } from "./cards.js";
import { actions, button, checkField, choice, field, input, longList, openDialog, slot, typed } from "./controls.js";
import { type Child, code, el, empty, excerpt, facts, fill, note, section, stack, stored, warning } from "./dom.js";
import { announce, changed } from "./shell.js";
import { count, GROUNDS } from "./words.js";

const NOT_PURGED = {
  reader: "Another process is reading, so the keys may still be on disk. The next write clears them.",
  keyring: "The keyring could not be replaced, so it still opens earlier copies of the database.",
  removal: "The store that this one succeeded still opens, until its keyring is deleted.",
  rotation: "Earlier copies of the database still open, until the master key is rotated.",
  shred: "Earlier copies of the database still open, until memseal shred has destroyed their key.",
};

const PAGE_SIZE = 5;

type Reach = ResultOf<"forget">;
type Asked = Pick<InputOf<"forget">, "dry_run" | "request_id" | "ground">;

/** What can go or stay, by the list in which a result names what stays. */
const CHOICES = [
  { list: "versions", label: "Also forget its other versions and copies", heading: "Other versions, and will stay" },
  { list: "derived", label: "Also forget all that derives from it", heading: "Derived, and will stay" },
  {
    list: "sourced",
    label: "Also forget what they said about others",
    heading: "About others, and will stay with this name as their source or in a decision's id",
  },
] as const;
/** A choice is missing until a preview has shown that it matters. */
type Chosen = Partial<Record<(typeof CHOICES)[number]["list"], boolean>>;

interface Erasure {
  title: string;
  /** Finds records that stay and name the subject. It reads the whole store, so it waits to be asked. */
  mentions?(): Promise<string[]>;
  run(request: Asked, chosen: Chosen): Promise<Reach>;
  /** Called once it is done, before the page is refreshed. */
  done(): void;
}

async function reachedItem(id: string): Promise<HTMLElement> {
  const content = await call("get", { id }).then(
    (record) => [el("p", {}, excerpt(record.text, 200)), byline(record)],
    // A damaged record can be forgotten too.
    (error: Error) => note(code(id), ` cannot be shown. ${error.message}`),
  );
  return el("li", { class: "card" }, content);
}

async function reached(heading: string, ids: string[] = []): Promise<Child> {
  if (ids.length === 0) return undefined;
  const counted = el("h3", {}, `${heading}: ${count(ids.length, "record")}`);
  return section(heading, await longList(ids, PAGE_SIZE, reachedItem), counted);
}

function mentionFinder(mentions: () => Promise<string[]>): HTMLElement {
  const { element, load } = slot();
  const found = async () =>
    (await reached("Mention the name, and will stay", await mentions())) ?? note("No other record mentions the name.");
  const find = button("Look for mentions", () => load(found, "Reading every record…"));
  fill(element, note("Other records may have the name in their text. They stay."), actions(find));
  return element;
}

const lookAlikes = ({ look_alikes = [] }: Reach) =>
  look_alikes.map(({ name, scope }) =>
    warning("A name that looks alike stays: “", stored(name), "”, in the scope ", stored(scope), "."),
  );

const leftovers = ({ names_kept = [], published = [], key_part_stale, left_elsewhere, dry_run }: Reach) => [
  names_kept.map(({ name }) =>
    warning("The name ", stored(name), " stays, because it is slashed or has spent budget. You can forget it by name."),
  ),
  left_elsewhere &&
    warning("Records in other scopes derive from these, and stay. Only the owner of the whole store can forget them."),
  published.map(({ records, certain, network, destination }) =>
    warning(
      `The ciphertext of ${count(records.length, "record")} ${certain ? "was" : "may have been"} published to `,
      stored(network === "folder" ? destination : network),
      ". Forgetting destroys its keys, and cannot call it back.",
    ),
  ),
  key_part_stale &&
    warning(
      `Your last backup ${dry_run ? "will still hold" : "still holds"} these keys. Replace it with `,
      code("memseal backup"),
      ".",
    ),
];

const extent = ({ erased, parties }: Reach) =>
  `${count(erased.length, "record")}${parties > 0 ? ` and ${count(parties, "name")}` : ""}`;

const staying = (result: Reach) => CHOICES.flatMap(({ list }) => result[list] ?? []);

const report = (result: Reach) => [
  el("p", { class: "callout good", role: "status" }, `Forgot ${extent(result)}.`),
  result.matched && result.waits_for && warning(NOT_PURGED[result.waits_for]),
  lookAlikes(result),
  leftovers(result),
  facts({
    "Log entry": result.erasure && code(result.erasure),
    "Request id": result.request_id && stored(result.request_id),
  }),
];

export function openForgetting({ title, mentions, run, done }: Erasure): void {
  const [options, reach] = [stack(), slot()];
  const body = stack(options, reach.element);
  const [requestId, ground] = [input(), choice(GROUNDS, "Not stated")];
  const request = el("div", { class: "filters" }, field("Ground", ground.element), field("Request id", requestId));

  const chosen: Chosen = {};
  let looks = 0;

  function offerChoices(result: Reach): void {
    for (const { list, label } of CHOICES) {
      if (list in chosen || !result[list]?.length) continue;
      const box = input("checkbox");
      chosen[list] = false;
      box.addEventListener("change", () => {
        chosen[list] = box.checked;
        lookAgain();
      });
      options.append(checkField(label, box));
    }
  }

  async function confirm(seen: Reach): Promise<void> {
    const asked = { request_id: typed(requestId), ground: ground.chosen() };
    const look = looks;
    // Agents go on writing while a person reads.
    const present = await run({ ...asked, dry_run: true }, chosen);
    if (!dialog.open || look !== looks) return;
    if (present.erased.join() !== seen.erased.join() || staying(present).join() !== staying(seen).join()) {
      const why = warning("The memory has changed since the preview, so nothing was forgotten. This is the reach now.");
      return reach.load(async () => [why, await preview(present)]);
    }
    const result = await run(asked, chosen).catch((error) => {
      if (!(error instanceof NoAnswer)) throw error;
      throw new Error("The server did not answer, so it is not known whether anything was forgotten.");
    });
    const finish = button("Done", () => dialog.close(), "primary");
    fill(body, report(result), actions(finish));
    finish.focus();
    if (!dialog.open) announce(`Forgot ${extent(result)}.`);
    done();
    changed();
  }

  async function preview(result: Reach): Promise<Child> {
    offerChoices(result);
    const kept = await Promise.all(CHOICES.map(({ list, heading }) => reached(heading, result[list])));
    const keeps = staying(result).length;
    const others = [lookAlikes(result), mentions && mentionFinder(mentions)];
    if (!result.matched) {
      const why = mentions ? "A name must be exact, capitals included." : "It is already forgotten.";
      return [keeps > 0 ? kept : empty("There is nothing to forget", why), others];
    }
    const finality = "The keys are destroyed; only receipts stay in the log.";
    return [
      await reached("Will be forgotten", result.erased),
      kept,
      others,
      leftovers(result),
      request,
      note("Both are optional. A request id is never erased, so it must name nobody."),
      el("p", {}, el("strong", {}, "This cannot be undone. "), finality),
      actions(
        button(`Forget ${extent(result)}${keeps > 0 ? `, and keep ${keeps}` : ""}`, () => confirm(result), "danger"),
        button("Cancel", () => dialog.close()),
      ),
    ];
  }

  function lookAgain(): void {
    looks++;
    reach.load(async () => preview(await run({ dry_run: true }, chosen)), "Working out the reach…");
  }

  const dialog = openDialog(title, "prompt", body);
  lookAgain();
}
