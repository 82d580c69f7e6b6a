// Which succession counts, among all that the old key has signed. Pure.

import { lineOf } from "../core/note.js";
import { failed, type Problem, unchecked } from "../core/problem.js";
import {
  commitmentTo,
  distinct,
  isSuccession,
  markOfReplaced,
  type Statement,
  type Succession,
  textsOf,
} from "../core/statement.js";
import type { First } from "./first.js";

export interface Choice {
  succession: Succession;
  /** Set unless the succession is proven. */
  doubt?: Problem;
}

const rivals = (statements: Statement[], signer: string) =>
  failed(
    "succession_rivals",
    `${signer} signed ${statements.length} statements that cannot all hold, and nothing shows which came first.`,
    textsOf(statements),
  );

const refused = (why: string, statements: Statement[]) =>
  failed("succession_refused", `${why} Take the log's key for stolen.`, textsOf(statements));

const sinceUnread = () =>
  unchecked(
    "succession_unproven",
    "The old log's entries under the --since checkpoint were not all seen, and they may commit to another successor key. Give a place that has them.",
  );

/** The log's own mark says whether a key was replaced, and by which. It outweighs the order, which is a node's word. */
function statementThatCounts(signed: Statement[], { events }: First, isOrdered: boolean): Statement | undefined {
  const by = signed[0]?.by;
  const mark = by ? events.findIndex(({ key }) => key === markOfReplaced(by)) : -1;
  if (mark < 0) {
    if (signed.length > 1 && !isOrdered) throw rivals(signed, "The successor key");
    return signed[0];
  }
  const logged = signed.find((one) => !isSuccession(one) && one.commitment === events[mark + 1]?.key);
  if (logged) return logged;
  throw refused(
    "A successor key signed after it had been replaced, and the replacement that the log shows was not found.",
    signed,
  );
}

/** Goes from the first commitment through each replacement. `isOrdered` if the statements are in the order of a network. */
function endorsedSuccession(statements: Statement[], first: First, isOrdered: boolean): Succession | undefined {
  const met = new Set<string>();
  for (let commitment = first.events[0].key; !met.has(commitment); ) {
    met.add(commitment);
    const signed = distinct(statements.filter(({ by }) => by && commitmentTo(by) === commitment));
    const statement = statementThatCounts(signed, first, isOrdered);
    if (!statement || isSuccession(statement)) return statement;
    commitment = statement.commitment;
  }
  return undefined;
}

function whyUnproven({ by }: Succession, first: First | undefined, isOrdered: boolean): string {
  if (!by) return `No successor key signed it${first ? ", although the log commits to one" : ""}.`;
  if (isOrdered) {
    return "The address's first anchors show no commitment to its successor key, or none that the named witnesses cosigned.";
  }
  return "Nothing shows that the commitment to its successor key came first: that takes --state, --since or --witness from before the theft.";
}

/** Call with at least one succession. Throws if there is none to go on with. */
export function choose(statements: Statement[], first: First | undefined, isOrdered: boolean): Choice {
  const proven = first && endorsedSuccession(statements, first, isOrdered);
  if (proven) {
    if (proven.lastGood.size <= first.events[0].seq) {
      throw refused("The succession's last good size is from before the commitment.", [proven]);
    }
    return first.isSinceUnread ? { succession: proven, doubt: sinceUnread() } : { succession: proven };
  }
  const successions = distinct(statements.filter(isSuccession));
  // Anyone can add an endorsement to a word that is public, so that shows no theft.
  const words = new Set(statements.filter(({ by }) => !by).map(({ body }) => body));
  const usurping = first ? successions.filter(({ body }) => !words.has(body)) : [];
  if (usurping.length > 0) {
    throw refused("A succession is signed by another successor key than the one that counts.", usurping);
  }
  const [succession] = successions;
  if (!succession || successions.length > 1) throw rivals(successions, "The old key");
  const word = `That ${lineOf(succession.next)} succeeds this log is only the old key's word, which a thief can give too.`;
  return {
    succession,
    doubt: unchecked("succession_unproven", `${word} ${whyUnproven(succession, first, isOrdered)}`),
  };
}
