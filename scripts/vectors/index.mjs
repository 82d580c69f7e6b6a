// Lays the vectors out as docs/formats.md, "Test vectors", describes.
// A group is `{ section, vectors }`, and a vector `[name, "status code", inputs]`. What is expected is written by hand.
import { TestLog } from "../../test/verify/writer.js";
import { attestations } from "./attestations.mjs";
import { bundles, entries, folders, rules, tiles } from "./bundles.mjs";
import { checkpoints, cosignatures, files, keys, proofs } from "./checkpoints.mjs";
import { decisions } from "./decisions.mjs";
import { anchored, bodies, certificates, disclosures, documents, reports, requests } from "./documents.mjs";
import { samples } from "./samples.mjs";
import { successions } from "./successions.mjs";
import { version2 } from "./version-2.mjs";

const GROUPS = {
  ...{ keys, files, entries, rules, bodies, checkpoints, cosignatures, proofs, bundles, folders, attestations },
  ...{ documents, requests, reports, disclosures, certificates, decisions, anchored, samples, tiles, successions },
  "version-2": version2,
};

const textOf = (value) => (typeof value === "string" || Buffer.isBuffer(value) ? value : `${JSON.stringify(value)}\n`);

function endingOf(text) {
  if (text.startsWith("{")) return "json";
  return text.startsWith("c2sp.org/") ? "tlog-proof" : "txt";
}

/** Every file's text or bytes, by its path. */
export function vectorFiles() {
  const written = new Map();
  /** What several vectors share is written once, under the name of the first. */
  const paths = new Map();

  function once(content, path, texts) {
    const id = JSON.stringify(content);
    if (paths.has(id)) return paths.get(id);
    for (const [name, text] of texts) written.set(name, text);
    paths.set(id, path);
    return path;
  }

  /** `{ ending, content }` chooses a file's ending. */
  function file(value, stem) {
    const text = textOf(value.content ?? value);
    const path = `${stem}.${value.ending ?? endingOf(text)}`;
    return once(value, path, [[path, text]]);
  }

  function folder(values, path) {
    const named = (value, i) => [`${path}/${value.name ?? `${i + 1}.json`}`, textOf(value.content ?? value)];
    return once(values, path, values.map(named));
  }

  const inputsOf = ({ from, folders, files, since, entry, checkpoint, input, output, ...asTheyAre }, name) => ({
    from: from ? folder(from, name) : folders?.map((one, i) => folder(one, `${name}-${i + 1}`)),
    files: files?.map((value, i) => file(value, files.length > 1 ? `${name}-${i + 1}` : name)),
    since: since && file(since, `${name}-since`),
    entry: entry && file(entry, `${name}-entry`),
    checkpoint: checkpoint && file(checkpoint, `${name}-checkpoint`),
    input: input && file(input, `${name}-input`),
    output: output && file(output, `${name}-output`),
    ...asTheyAre,
  });

  const usualKey = new TestLog().key;
  const lines = Object.entries(GROUPS).flatMap(([group, { section, vectors }]) =>
    vectors.map(([title, expected, { key = usualKey, ...inputs }]) => {
      const [name, [status, code = null]] = [`${group}/${title}`, expected.split(" ")];
      return JSON.stringify({ name, section, status, code, key, inputs: inputsOf(inputs, name) });
    }),
  );
  return written.set("index.json", `[\n${lines.join(",\n")}\n]\n`);
}
