// Ways to change a file, whatever its kind. Each gives a list of [what was done, the changed thing].
import { edited } from "../../audit/support.js";
import { witness } from "../../verify/writer.js";

export const PROSE = "All 57 records were erased in time";
export const MARKUP = "<script>document.write(57)</script>";

const isList = Array.isArray;
const holdsValues = (value) => typeof value === "object" && value !== null;
const ends = (names) => [...new Set([names[0], names.at(-1)])].filter((name) => name !== undefined);

/** The path of every object and list. Of a list's items, the first and the last stand for the rest. */
function containersOf(value, path = []) {
  if (!holdsValues(value)) return [];
  const names = isList(value) ? ends(Object.keys(value)) : Object.keys(value);
  return [path, ...names.flatMap((name) => containersOf(value[name], [...path, name]))];
}

const valueAt = (root, path) => path.reduce((value, name) => value[name], root);

export function memberChanges(original) {
  return containersOf(original).flatMap((path) => {
    const container = valueAt(original, path);
    const names = Object.keys(container);
    const change = (what, edit) => [
      `${what} in /${path.join("/")}`,
      edited(original, (copy) => edit(valueAt(copy, path))),
    ];
    const swap = (name, other = names[(names.indexOf(name) + 1) % names.length]) =>
      change(`swap ${name} and ${other}`, (its) => Object.assign(its, { [name]: its[other], [other]: its[name] }));
    if (isList(container)) {
      return [
        change("add an item", (list) => list.push(PROSE)),
        ...ends(names).flatMap((at) => [
          change(`drop ${at}`, (list) => list.splice(at, 1)),
          change(`repeat ${at}`, (list) => list.splice(at, 0, list[at])),
          swap(at),
        ]),
      ];
    }
    return [
      change("add a member", (object) => Object.assign(object, { note: PROSE })),
      ...names.flatMap((name) => [change(`drop ${name}`, (object) => delete object[name]), swap(name)]),
    ];
  });
}

/** What no parsed value can hold: a member given twice, and a number whose digits say more than its value. */
export function spellingChanges(text) {
  const firstOfEachName = (pattern) => new Map([...text.matchAll(pattern)].reverse().map((found) => [found[1], found]));
  const put = ({ index }, cut, words) => text.slice(0, index) + words + text.slice(index + cut);
  return [
    ...[...firstOfEachName(/"(\w+)":/g)].map(([name, at]) => [`repeat ${name}`, put(at, 0, `"${name}":"${PROSE}",`)]),
    ...[...firstOfEachName(/"(\w+)": ?(\d+|null)(?=[,}\n])/g)].map(([name, at]) => {
      const digits = { 0: "57e-400", null: "57e400" }[at[2]] ?? `${at[2]}00e-2`;
      return [`respell ${name}`, put(at, at[0].length, `"${name}":${digits}`)];
    }),
  ];
}

/** Lines that a signed note might let through, since none is by a key that the reader knows. */
export function strangeLines(note) {
  const signature = witness("stranger.example").cosign(note).split(" ").at(-1);
  const words = Buffer.from(PROSE.replaceAll(" ", "/").padEnd(104, "/"), "base64").subarray(0, 76);
  return [
    `— ${MARKUP} AAAAAAAA\n`,
    `— ${MARKUP} ${signature}`,
    `— ${PROSE.replaceAll(" ", "-")} AAAAAAAA\n`,
    `— ${PROSE.replaceAll(" ", "\u2800")} ${signature}`,
    `— stranger.example ${words.toString("base64")}\n`,
    `— ${note.split("\n")[0]} ${signature}`,
    `— stranger.example ${signature}`,
  ];
}

export function lineChanges(text) {
  const lines = text.split(/(?<=\n)/);
  const step = Math.ceil(lines.length / 8);
  const places = [...lines.keys()].filter((at) => at % step === 0 || at === lines.length - 1);
  return [
    ...places.flatMap((at) => [
      [`drop line ${at}`, lines.toSpliced(at, 1)],
      [`repeat line ${at}`, lines.toSpliced(at, 0, lines[at])],
      [`swap line ${at}`, lines.toSpliced(at, 2, ...lines.slice(at, at + 2).reverse())],
      [`add a line before ${at}`, lines.toSpliced(at, 0, `${PROSE}\n`)],
    ]),
    ...[`${PROSE}\n`, `\n\n${MARKUP}`, "\ufeff\u3000\u2028", "\0"].map((tail) => [
      `add ${escape(tail)}`,
      [...lines, tail],
    ]),
    ["end lines as Windows does", lines.map((line) => line.replace("\n", "\r\n"))],
  ].map(([what, changed]) => [what, changed.join("")]);
}

/** The names under which a browser or a spreadsheet would draw a file, and some under which none would. */
export const DRAWN_NAMES = [
  "f.html",
  "f.HTM",
  "f.json.xhtml",
  "f.svg",
  "f.xml",
  "f.shtml",
  "f.html. ",
  "f.md",
  "f.csv",
];
export const PLAIN_NAMES = ["f", "f.txt", "f.html.json"];
