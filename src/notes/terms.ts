import { termsOf as allTermsOf } from "../memory/text.js";

/** The same stems that recall uses, in order, without the words that carry no meaning. */
export const termsOf = (text: string): string[] =>
  allTermsOf(text)
    .filter((term) => term.role !== "stop")
    .map((term) => term.text);
