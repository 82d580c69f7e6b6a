// Other people's code goes into a bundle only with its licence.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

/** The licence of each package that an esbuild metafile shows to have been bundled. */
export function licencesOf(root, { inputs }) {
  const folders = Object.keys(inputs).flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const licences = [...new Set(folders)].sort().map((folder) => {
    const read = (name) => readFileSync(resolve(root, folder, name), "utf8");
    const { name, version } = JSON.parse(read("package.json"));
    const licence = readdirSync(resolve(root, folder)).find((file) => file.toUpperCase() === "LICENSE");
    return `${name} ${version}\n\n${read(licence).trim()}\n`;
  });
  return licences.join("\n");
}
