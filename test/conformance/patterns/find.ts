// Finds every regular expression of the product: the literals in its source, and those that it builds.
import { relative } from "node:path";
import { isCallExpression, isNewExpression, isRegularExpressionLiteral } from "typescript/ast/is";
import { nodesIn, openProject } from "../../../scripts/generate/compiler.mjs";

/** What these are given is only a piece, and is checked in the whole that they build. */
const BUILDERS = ["anyOf", "joined", "near", "either", "ordered"];

/** The literals, the places that call `RegExp`, and the files that build patterns. */
export function readSource() {
  const { compiler, project } = openProject();
  const found = { literals: [], builtAt: [], buildingFiles: new Set<string>() };
  for (const file of project.program.getRootFileNames()) {
    const source = project.program.getSourceFile(file);
    const placeOf = (node) => `${relative(".", file)}:${source.text.slice(0, node.getStart()).split("\n").length}`;
    for (const node of nodesIn(source)) {
      if (isRegularExpressionLiteral(node) && !BUILDERS.includes(node.parent.expression?.text)) {
        const end = node.text.lastIndexOf("/");
        found.literals.push({ place: placeOf(node), source: node.text.slice(1, end), flags: node.text.slice(end + 1) });
      }
      if (!isCallExpression(node) && !isNewExpression(node)) continue;
      if (node.expression.text === "RegExp") found.builtAt.push(placeOf(node));
      if (["RegExp", ...BUILDERS].includes(node.expression.text)) found.buildingFiles.add(file);
    }
  }
  compiler.close();
  return found;
}

/** Every pattern that is built while `work` runs, with the place that called `RegExp`. */
export async function builtDuring(work) {
  const built = [];
  const original = RegExp;
  function construct(_, given) {
    const pattern = new original(...given);
    const [, file, line] = /([^\s(]+):(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2]) ?? [];
    built.push({ place: `${relative(".", file ?? "")}:${line}`, source: pattern.source, flags: pattern.flags });
    return pattern;
  }
  globalThis.RegExp = new Proxy(original, { construct });
  try {
    await work();
  } finally {
    globalThis.RegExp = original;
  }
  return built;
}
