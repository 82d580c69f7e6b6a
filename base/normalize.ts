// `String.normalize` orders combining marks by insertion, which costs the square of a run's length. A long run is
// therefore sorted first. The sorted run is equivalent, so the result is the same.

type Form = "NFC" | "NFD" | "NFKC" | "NFKD";

const LONG = 64;
/** The two letters are half-width sound marks, whose compatible forms combine. */
const LONG_RUN = new RegExp(String.raw`[\p{M}\uff9e\uff9f]{${LONG},}`, "gu");
const PIECE = /.{1,16}/gsu;
const LOWEST_CLASS = "\u0334";
const HIGHEST_CLASS = "\u0345";
/** Every mark above it is a variation selector, which never moves. */
const LAST_MOVING = 0x1ffff;

const changePlaces = (first: string, second: string) => (first + second).normalize("NFD") !== first + second;
const moves = (mark: string) => changePlaces(mark, LOWEST_CLASS) || changePlaces(HIGHEST_CLASS, mark);

/** JavaScript does not tell a mark's combining class, but it shows their order. */
function rankMarks(): Map<string, number> {
  const moving = Array.from({ length: LAST_MOVING + 1 }, (_, code) => String.fromCodePoint(code)).filter(
    (character) => /\p{M}/u.test(character) && character.normalize("NFD") === character && moves(character),
  );
  const ranks = new Map<string, number>();
  let [rank, previous] = [0, LOWEST_CLASS];
  for (const mark of moving.join("").normalize("NFD")) {
    if (changePlaces(mark, previous)) rank++;
    ranks.set(mark, rank);
    previous = mark;
  }
  return ranks;
}

let ranks: Map<string, number> | undefined;

function inOrder(run: string, decomposition: Form): string {
  ranks ??= rankMarks();
  let ordered = "";
  let byRank: string[][] = [];
  for (const mark of run.replace(PIECE, (piece) => piece.normalize(decomposition))) {
    const rank = ranks.get(mark);
    if (rank === undefined) {
      ordered += byRank.flat().join("") + mark;
      byRank = [];
    } else {
      byRank[rank] ??= [];
      byRank[rank].push(mark);
    }
  }
  return ordered + byRank.flat().join("");
}

/** What `text.normalize(form)` gives, in linear time. */
export function normalize(text: string, form: Form = "NFC"): string {
  if (text.length < LONG) return text.normalize(form);
  return text.replace(LONG_RUN, (run) => inOrder(run, form.includes("K") ? "NFKD" : "NFD")).normalize(form);
}
