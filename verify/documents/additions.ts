// The steps that version 2 adds to the check that it shares with version 1. Each lies in a file of its own.
import type { VerifierKey } from "../core/note.js";
import type { AnchoredStep, OpenedExcerpt } from "./excerpt.js";
import type { Document2, Stated } from "./formats.js";
import { checkRegister } from "./register/check.js";
import { checkRemains } from "./remains.js";

/** Checks what needs no anchors, and gives the rest of its check, if there is any. */
export type Addition = (
  document: Stated<Document2>,
  opened: OpenedExcerpt,
  key: VerifierKey,
) => AnchoredStep | undefined;

const ADDITIONS: Addition[] = [checkRemains, checkRegister];

export function openAdditions(
  { evidence: _, ...document }: Document2,
  opened: OpenedExcerpt,
  key: VerifierKey,
): AnchoredStep[] {
  return ADDITIONS.flatMap((addition) => addition(document, opened, key) ?? []);
}
