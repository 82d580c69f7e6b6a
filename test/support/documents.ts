import { excerptOf as spooledExcerptOf } from "../../src/audit/excerpt.js";
import { drawPage } from "../../verify/documents/page.js";

export const renderPage = (document) => [...drawPage(document)].join("");

/** As plain JSON. */
export function excerptOf(store, seqs: number[], opened: number[]) {
  const excerpt = spooledExcerptOf(store, seqs, opened);
  return { ...excerpt, entries: [...excerpt.entries], bodies: [...excerpt.bodies], proof: [...excerpt.proof] };
}
