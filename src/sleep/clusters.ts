// Groups records by the words that they share. Pure.

import { tally } from "../../base/maps.js";
import { MAX_LINKS } from "../ledger/entry.js";
import { append } from "../records/append.js";
import type { StoredRecord } from "../records/model.js";
import { clashBetween, wordingOf } from "../records/versions/clash.js";

type Group = [Member, ...Member[]];

/** How many groups that share a word a record is compared with. It keeps the work linear. */
const GROUPS_BY_WORD = 50;
const HUB = { leastMatches: 10, shareOfTopics: 0.2 };

export function memberOf(record: StoredRecord) {
  const wording = wordingOf(record.body.text);
  return { record, wording, terms: new Set([...wording.words, ...wording.numbers]) };
}

export type Member = ReturnType<typeof memberOf>;

function common(left: Member, right: Member): number {
  let count = 0;
  for (const term of left.terms) if (right.terms.has(term)) count++;
  return count;
}

const cosine = (left: Member, right: Member) =>
  common(left, right) / Math.sqrt(left.terms.size * right.terms.size || 1);

/** Each record joins the most similar group, measured against its first member, or begins one. */
export function groupsOf(members: Member[], threshold: number): Member[][] {
  const groups: Group[] = [];
  const byTerm = new Map<string, Group[]>();
  for (const member of members) {
    // Counting shared terms through the lists spares the exact comparison to groups that cannot be near enough.
    const shared = new Map<Group, number>();
    let unseen = 0;
    for (const term of member.terms) {
      const having = byTerm.get(term) ?? [];
      if (having.length > GROUPS_BY_WORD) unseen++;
      for (const group of having.slice(-GROUPS_BY_WORD)) shared.set(group, (shared.get(group) ?? 0) + 1);
    }
    let best: { group: Group; similarity: number } | undefined;
    for (const [group, count] of shared) {
      const [first] = group;
      if (count + unseen + 1 <= threshold * Math.sqrt(first.terms.size * member.terms.size)) continue;
      if (group.length >= MAX_LINKS || first.wording.negated !== member.wording.negated) continue;
      const similarity = cosine(first, member);
      if (similarity >= threshold && similarity > (best?.similarity ?? -1)) best = { group, similarity };
    }
    if (best) {
      best.group.push(member);
      continue;
    }
    const group: Group = [member];
    groups.push(group);
    for (const term of member.terms) append(byTerm, term, group);
  }
  return groups;
}

/** Texts that contradict each other may be nearly equal, and are not duplicates. */
export const withoutClashes = ([first, ...rest]: Member[]) =>
  first ? [first, ...rest.filter(({ wording }) => !clashBetween(first.wording, wording))] : [];

/** Records that hold half the words of a fifth of all topics, and so turn up for nearly any query. */
export function hubsOf(topics: Member[][]): Member[] {
  const leaders = topics.flatMap(([leader]) => leader ?? []);
  const needed = Math.max(HUB.leastMatches, HUB.shareOfTopics * leaders.length);
  // Matching that many different topics takes many different words.
  const wordy = leaders.filter(({ terms }) => terms.size >= needed);
  return wordy.filter(
    (hub) =>
      leaders.filter((other) => other !== hub && 2 * common(other, hub) >= (other.terms.size || Infinity)).length >=
      needed,
  );
}

/** The member that has most in common with the rest. */
export function mostTypical(group: Member[]): Member | undefined {
  const counts = tally(group.flatMap(({ terms }) => [...terms]));
  const typicality = ({ terms }: Member) =>
    [...terms].reduce((sum, term) => sum + (counts.get(term) ?? 0), 0) / Math.sqrt(terms.size || 1);
  return group.toSorted((a, b) => typicality(b) - typicality(a))[0];
}
