import { termsOf } from "../search/terms.js";

export { enclose } from "../guard/fence.js";
export { fold } from "../search/terms.js";

/** The same stems that recall uses, in order, without the words that carry no meaning. */
export const meaningfulTerms = (text: string): string[] =>
  termsOf(text).flatMap((term) => (term.role === "stop" ? [] : term.text));
