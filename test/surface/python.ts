// The Python client, read as text, because `npm test` needs no Python.
import { readdirSync, readFileSync } from "node:fs";

const FOLDER = "clients/python/memseal";
const DEFINITION =
  /^( *)(?:class (\w+)(\(.*\))?:|((?:async )?)def (\w+)\(([\s\S]*?)\) -> (.+):|(\w+): (.+)|([A-Z][a-z]\w*) = (.+))$/gm;

export const pythonSources = () =>
  readdirSync(FOLDER)
    .filter((file) => file.endsWith(".py"))
    .map((file) => ({ module: file.slice(0, -3), text: readFileSync(`${FOLDER}/${file}`, "utf8") }));

const isPublic = (name) => !name.startsWith("_") || name === "__init__";
const splitAtCommas = (text) =>
  text
    .split(/,(?![^[]*\])(?![^[]*\[[^\]]*\][^[]*\])/)
    .map((part) => part.trim().replace(/\s+/g, " "))
    .filter(Boolean);
const asWords = (text) => text.replaceAll('", "', '" | "');

/** A keyword with a default is a line of its own, since adding one breaks no call. */
function functionLines(path, kind, parameters, result) {
  const all = splitAtCommas(parameters);
  const star = all.indexOf("*");
  const keywords = star < 0 ? [] : all.slice(star + 1).filter((parameter) => parameter.includes(" = "));
  const rest = all.filter((parameter) => !["self", "*", ...keywords].includes(parameter));
  return [`${path}(${rest.join(", ")}) -> ${kind}${result}`, ...keywords.map((keyword) => `${path} takes ${keyword}`)];
}

function moduleLines({ module, text }) {
  if (module === "__init__")
    return text
      .match(/__all__ = \[[^\]]*/)[0]
      .match(/\w+(?=")/g)
      .map((name) => `memseal exports ${name}`);
  let owner;
  return [...text.matchAll(DEFINITION)].flatMap((match) => {
    const [, indent, className, bases = "", kind, name, parameters, result, field, type, alias, value] = match;
    if (indent === "") owner = className;
    const path = ["memseal", module, indent && owner].filter(Boolean).join(".");
    if (className) return `${path}.${className}${bases}`;
    if (indent !== (owner ? "    " : "")) return [];
    if (name) return isPublic(name) ? functionLines(`${path}.${name}`, kind, parameters, result) : [];
    return asWords(field ? `${path}.${field}: ${type}` : `${path}.${alias} = ${value}`);
  });
}

/** `Client` inherits its generated methods from a private module. To a user they are its own. */
const asClients = (line) =>
  line.replace(/_operations\.Operations(\(ABC\))?|client\.Client\(Operations\)/, "client.Client");

export const listPython = () =>
  pythonSources()
    .filter(({ module }) => isPublic(module) || module === "_operations")
    .flatMap(moduleLines)
    .map(asClients);
