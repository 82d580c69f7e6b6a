// The store's fixed words, as a person would say them.
import type { Ground } from "../../records/forget/input.js";
import type { HoldReason } from "../../records/model.js";

export const capitalised = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

export const HOLD_REASONS: Record<HoldReason, string> = {
  strict: "Strict mode holds every write",
  external: "Comes from outside",
  instruction: "Reads like an instruction",
  identity_or_preference: "Claims an identity or a preference",
  replaces_protected: "Would displace a protected record",
  archives_protected: "Would archive a protected record",
  dated_ahead: "Would take effect later",
};

export const GROUNDS: Record<Ground, string> = {
  request: "Asked for",
  no_longer_necessary: "No longer necessary",
  consent_withdrawn: "Consent withdrawn",
  objection: "Objection",
  unlawful_processing: "Unlawful processing",
  legal_obligation: "Legal obligation",
  child_data: "A child's data",
  retention: "Retention period over",
  other: "Other",
};

export const count = (number: number, noun: string) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share: number) => `${Math.round(share * 100)}%`;

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time: string) => format.format(new Date(time));
};

export const day = formatter({ dateStyle: "full" });
export const clock = formatter({ timeStyle: "short" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "short" });
