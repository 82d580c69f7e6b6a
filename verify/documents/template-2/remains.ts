// What may remain of what was erased, and until when. All of it is the owner's word.
import type { Certificate, Report, StatedRequest } from "../formats.js";
import { type Content, counted, figure, markup } from "../template-1/markup.js";
import type { Unshut } from "../version-2.js";
import { day } from "./dates.js";
import { claim, countOf, paragraph, part, rows, section, totalOf } from "./parts.js";

type Said = StatedRequest["asserted"];

interface Remnant {
  /** To head it, and to follow "may remain in". */
  name: string;
  /** How much of it one erasure left. */
  amount(said: Said): number | boolean;
  what(total: number): string;
  until(unshut: Unshut | null): Content;
}

const NO_DATE = "No date is set.";
const WAITS = {
  keyring: "Until the owner's key file is replaced, which could not be done at the time.",
  rotation: "Until the owner next erases something, or changes its keys.",
  removal: "Until the owner deletes a key file that it no longer uses.",
  shred: "Until the owner has its key service destroy the key to them.",
};

const REMNANTS: Remnant[] = [
  {
    name: "Earlier backups",
    amount: (said) => !said.rotated_since,
    what: () => "A backup or other copy from before the erasure can still be read with the owner's keys.",
    until: (unshut) => [
      unshut && `${WAITS[unshut.waits_for]} `,
      unshut?.not_before ? ["That can be done from ", day(unshut.not_before), "."] : NO_DATE,
    ],
  },
  {
    name: "A backup of the keys",
    amount: (said) => said.in_key_backup,
    what: () => "It was made before the erasure, and can still unlock a backup of what was erased.",
    until: () => `Until the owner writes a new backup over it, or destroys it. ${NO_DATE}`,
  },
  {
    name: "An old copy of the owner's key file",
    amount: (said) => said.older_keyring,
    what: () =>
      "If one was saved before the erasure, it can still unlock a backup from that time. It unlocks later backups too, but those no longer hold what was erased.",
    until: () => `Until the owner deletes that copy, or those earlier backups. ${NO_DATE}`,
  },
  {
    name: "Copies that were handed out",
    amount: (said) => said.disclosed_records,
    what: (total) => `Before the erasure, ${counted(total, "record")} had been given to someone in readable form.`,
    until: () => "For as long as they keep it. The owner cannot call it back.",
  },
  {
    name: "Encrypted copies that were published",
    amount: (said) => said.published_bodies,
    what: (total) =>
      `${counted(total, "encrypted item")} had been published, or may have been. None can be read without a copy of its key.`,
    until: () => "For good: what is published cannot be called back.",
  },
  {
    name: "Related records elsewhere in the owner's system",
    amount: (said) => said.left_elsewhere,
    what: () =>
      "They draw on what was erased or bear the same name, and lie in a part that this erasure could not reach.",
    until: () => `Until the owner erases them too. ${NO_DATE}`,
  },
];

const ON_DISK = "Traces on the owner's disk";

const foundIn = (requests: StatedRequest[]) =>
  REMNANTS.filter(({ amount }) => requests.some(({ asserted }) => amount(asserted)));

const inSentence = (name: string) => name.charAt(0).toLowerCase() + name.slice(1);

/** The names of what one erasure, or several, left. */
export const remnantsOf = (requests: StatedRequest[]) => foundIn(requests).map(({ name }) => inSentence(name));

export function remainsInBrief({ requests, asserted }: Report | Certificate): Content {
  const names = [...(asserted.purge_pending ? [inSentence(ON_DISK)] : []), ...remnantsOf(requests)];
  const sentence =
    names.length === 0
      ? "The owner's system knows of no copy that can still be read."
      : markup`What was erased <a href="#remains">may still be found</a> through: ${names.join("; ")}.`;
  return claim("word", sentence);
}

/** A later erasure is never shut before an earlier one. */
const latest = (requests: StatedRequest[], name: "shut_on" | "shredded_on") =>
  requests.findLast(({ asserted }) => asserted[name])?.asserted[name];

function alreadyShut(requests: StatedRequest[]): Content {
  const [shutOn, shreddedOn] = [latest(requests, "shut_on"), latest(requests, "shredded_on")];
  const shut = countOf(requests, ({ asserted }) => asserted.shut_on);
  const what =
    shut === requests.length
      ? "what was erased"
      : `what ${figure(shut)} of ${counted(requests.length, "erasure")} took`;
  return (
    shutOn &&
    paragraph([
      ["Since ", day(shutOn), `, the keys that the owner uses cannot read ${what}, even in an earlier backup.`],
      shreddedOn && [
        " Its key service was seen to have destroyed the last key to those backups on ",
        day(shreddedOn),
        ".",
      ],
    ])
  );
}

const row = (name: string, what: Content, until: Content) =>
  part(claim("word", name), paragraph(what), paragraph(markup`<strong>How long:</strong> ${until}`));

export function remainsSection(document: Report | Certificate, ...more: Content[]): Content {
  const { requests, asserted } = document;
  const found = foundIn(requests).map(({ name, amount, what, until }) => {
    const erasures = countOf(requests, (request) => amount(request.asserted));
    const share =
      requests.length > 1 && ` This holds for ${figure(erasures)} of ${counted(requests.length, "erasure")}.`;
    return row(
      name,
      [what(totalOf(requests, (request) => Number(amount(request.asserted)))), share],
      until(asserted.unshut),
    );
  });
  const onDisk =
    asserted.purge_pending &&
    row(
      ON_DISK,
      "The destroyed keys may still lie there, since the database was in use.",
      "Until the system next clears them, which it tries with every write.",
    );
  const outside = row(
    "Anything outside this system",
    "It cannot know of an export, an email, or what an AI model was shown.",
    "Ask the owner.",
  );
  const title = claim("word", markup`<span id="remains">What may remain, and until when</span>`);
  return section(title, alreadyShut(requests), rows([onDisk, ...found, outside]), more);
}
