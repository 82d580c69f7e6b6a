import { badInput } from "../../../base/error.js";
import { hasLetters } from "../forget/labels.js";

export function refuseNamesIn(requestId: string | undefined, names: string[]): void {
  if (requestId === undefined || !names.some((name) => hasLetters(requestId, name))) return;
  throw badInput(
    "A request id is never erased, so it must not contain the subject's name.",
    "request_id_names_subject",
  );
}
