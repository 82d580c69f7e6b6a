// What may remain of an erasure is the owner's word. Here it is held to itself, and to what was sealed with the request.
import { failed } from "../core/problem.js";
import { counted, sentences } from "../log/claims.js";
import { sum } from "./erasures.js";
import type { OpenedExcerpt } from "./excerpt.js";
import type { Certificate, Document2, Report, Stated, StatedRequest } from "./formats.js";

const misstated = (why: string) => failed("remains_misstated", `The file misstates what may remain: ${why}.`);

function checkShutting({ proven, sealed, asserted }: StatedRequest, madeOn: string): void {
  const { rotated_since: isShut, shut_on: shutOn, shredded_on: shreddedOn } = asserted;
  const erasedOn = sealed?.erased_at.slice(0, 10) ?? "";
  const isDatedIfShut = isShut === (shutOn !== null);
  const isDatePossible = shutOn === null || (erasedOn <= shutOn && shutOn <= madeOn);
  const isShutByItsShred = shreddedOn === null || shreddedOn === shutOn;
  if (isDatedIfShut && isDatePossible && isShutByItsShred) return;
  throw misstated(`the request at entry ${proven.seq} cannot have shut earlier copies as it says`);
}

export const wasLeftElsewhere = ({ bodies }: Pick<OpenedExcerpt, "bodies">, seq: number) =>
  bodies.get(seq)?.left_elsewhere === true;

export function checkRemains(document: Stated<Document2>, opened: OpenedExcerpt): undefined {
  if (!("requests" in document)) return;
  const { requests, asserted } = document;
  for (const request of requests) {
    const { seq } = request.proven;
    checkShutting(request, asserted.generated_at.slice(0, 10));
    if (request.asserted.left_elsewhere === wasLeftElsewhere(opened, seq)) continue;
    throw misstated(`the request at entry ${seq} was sealed with another word on records in other scopes`);
  }
  const isAnyUnshut = requests.some((request) => !request.asserted.rotated_since);
  if (isAnyUnshut !== (asserted.unshut !== null)) throw misstated("its `unshut` does not agree with its requests");
}

const WAITS_FOR = {
  keyring: "the keyring is replaced",
  shred: "a shred destroys their key",
  rotation: "the next erasure or change of the master key",
  removal: "a keyring file that the store no longer uses is deleted",
};

/** In sentences, for a verdict and for the commands. */
export function remainsWords({ requests, asserted: { unshut } }: Stated<Report | Certificate>): string[] {
  type Said = StatedRequest["asserted"];
  function forThose(test: (said: Said) => unknown, words: string) {
    const count = sum(requests, ({ asserted }) => (test(asserted) ? 1 : 0));
    return count > 0 && `For ${counted(count, "erasure")}, ${words}.`;
  }
  const last = (name: "shut_on" | "shredded_on") => requests.findLast(({ asserted }) => asserted[name])?.asserted[name];
  const earliest = unshut?.not_before ? `, which can be from ${unshut.not_before} (UTC)` : "";
  const until = unshut ? `, until ${WAITS_FOR[unshut.waits_for]}${earliest}` : "";
  return sentences([
    forThose((said) => !said.rotated_since, `an earlier copy of the store would still open what was erased${until}`),
    forThose(
      (said) => said.shut_on,
      `earlier copies of the store are shut to the keys in use, since ${last("shut_on")} (UTC)`,
    ),
    forThose(
      (said) => said.shredded_on,
      `the key provider's last key to those copies was gone by ${last("shredded_on")} (UTC)`,
    ),
    forThose(
      (said) => said.older_keyring,
      "a keyring that was saved earlier still opens the copies of its time, and later ones",
    ),
    forThose((said) => said.in_key_backup, "a backup's key part still opens what was erased, until it is replaced"),
    forThose((said) => said.disclosed_records, "a record had been disclosed with its key, which cannot be called back"),
    forThose((said) => said.published_bodies, "ciphertext had been published, and stays there"),
    forThose((said) => said.left_elsewhere, "related records stayed in other scopes"),
  ]);
}
