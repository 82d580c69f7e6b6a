import { randomUUID } from "node:crypto";

const ITEMS_IN_A_PIECE = 1000;

function* itemsOf(list: unknown[], newLine: string): Generator<string> {
  const textOf = (item: unknown) => JSON.stringify(item ?? null, null, 2).replaceAll("\n", newLine);
  for (let first = 0; first < list.length; first += ITEMS_IN_A_PIECE) {
    const items = list.slice(first, first + ITEMS_IN_A_PIECE).map(textOf);
    yield (first === 0 ? "" : `,${newLine}`) + items.join(`,${newLine}`);
  }
}

/** The text of `JSON.stringify(value, null, 2)`. Whole, that of a million ids would be in memory three times over. */
export function* jsonPieces(value: unknown): Generator<string> {
  const longLists: unknown[][] = [];
  const gap = randomUUID();
  function leaveOutLongList(_name: string, member: unknown) {
    if (!Array.isArray(member) || member.length <= ITEMS_IN_A_PIECE) return member;
    longLists.push(member);
    return [gap];
  }
  for (const [place, text] of JSON.stringify(value, leaveOutLongList, 2).split(`"${gap}"`).entries()) {
    yield text;
    yield* itemsOf(longLists[place] ?? [], text.slice(text.lastIndexOf("\n")));
  }
}
