import type { Place } from "../../../anchor/journal.js";
import type { Reader } from "../../store/reader.js";

/** Records whose ciphertext has gone to one destination. */
export interface Published extends Place {
  /** False if it was on its way, and its arrival was never confirmed. */
  certain: boolean;
  records: string[];
}

export function publishedOf(store: Reader, seqs: number[]): Published[] {
  const groups = new Map<string, Place & { certain: boolean; seqs: Set<number> }>();
  for (const { network, destination, certain, seqs: held } of store.outside.journal.publications(seqs)) {
    const key = `${certain} ${destination}`;
    const group = groups.get(key) ?? { network, destination, certain, seqs: new Set() };
    for (const seq of held) group.seqs.add(seq);
    groups.set(key, group);
  }
  return [...groups.values()].map(({ seqs: held, ...group }) => ({
    ...group,
    records: [...held].sort((a, b) => a - b).map((seq) => store.catalog.idOf(seq)),
  }));
}
