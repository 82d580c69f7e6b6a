// The error and problem codes, and the environment variables. A code is any word that the source gives to a parameter
// or a field named `code`.
import {
  isCallExpression,
  isNewExpression,
  isParameterDeclaration,
  isPropertyAssignment,
  isShorthandPropertyAssignment,
} from "typescript/ast/is";
import { nodesIn } from "../../scripts/generate/compiler.mjs";
import { pythonSources } from "./python.js";

const EXIT_STATUS = { refused: 1, failed: 1, input: 2, unchecked: 3 };
const CODE = /^[a-z][a-z0-9_]+$/;
/** Zod's own word for an issue that a schema raises. */
const NOT_OURS = ["custom"];

const isCall = (node) => isCallExpression(node) || isNewExpression(node);

const productFiles = ({ program }) =>
  program
    .getRootFileNames()
    .filter((file) => !/\/(viewer\/page|localnet)\//.test(file))
    .map((file) => program.getSourceFile(file));

export function listCodes(project) {
  const { checker } = project;
  const wordsOf = (node) => {
    const type = node && checker.getTypeAtLocation(node);
    return (type?.isUnionType() ? type.getTypes() : [type])
      .filter((each) => each?.isStringLiteralType())
      .map(({ value }) => value);
  };

  /** What the call gives for a parameter, or else that parameter's default. */
  function given(call, name) {
    const parameters = checker.getResolvedSignature(call).getParameters();
    const place = parameters.findIndex((parameter) => parameter.name === name);
    return place < 0
      ? undefined
      : (call.arguments?.[place] ?? parameters[place].valueDeclaration.resolve().initializer);
  }

  /** Follows a code through helpers to the constructor that says how it ends. */
  function endOfCall(call) {
    const status = given(call, "status");
    if (call.expression.text === "HttpError") return `HTTP ${status.text}`;
    const [kind] = wordsOf(given(call, "kind"));
    if (kind) return `exit ${EXIT_STATUS[kind]}`;
    return endOfFunction(checker.getResolvedSignature(call).declaration.resolve());
  }

  function endOfFunction(declaration) {
    if (!declaration.body) return undefined;
    const passesOn = (node) =>
      isCall(node) && node.arguments?.some(({ text }) => text === "code") && given(node, "code");
    const next = [...nodesIn(declaration.body)].find(passesOn);
    return next ? endOfCall(next) : "problem";
  }

  /** Asking the compiler about every call would be slow. */
  const mayGiveCode = (node, text) =>
    node.arguments?.some((argument) =>
      /^(?:[^{(]*"[a-z][a-z0-9_]+"|code|\w+\[\d\])$/.test(text.slice(argument.pos, argument.end).trim()),
    );

  function codesAt(node, text) {
    if (isCall(node)) return mayGiveCode(node, text) ? [wordsOf(given(node, "code")), () => endOfCall(node)] : [[]];
    if (node.name?.text !== "code") return [[]];
    if (isParameterDeclaration(node)) return [wordsOf(node.initializer), () => endOfFunction(node.parent)];
    if (isPropertyAssignment(node)) return [wordsOf(node.initializer), () => "problem"];
    return isShorthandPropertyAssignment(node) ? [wordsOf(node.name), () => "problem"] : [[]];
  }

  const lines = productFiles(project).flatMap((file) =>
    [...nodesIn(file)].flatMap((node) => {
      const [found, endOf] = codesAt(node, file.text);
      const codes = found.filter((code) => CODE.test(code) && !NOT_OURS.includes(code));
      const end = codes.length > 0 && endOf();
      return end ? codes.map((code) => `${code}: ${end}`) : [];
    }),
  );
  const ofTools = productFiles(project).flatMap(
    ({ text }) => text.match(/(?<=(?:return |textOf\()["`])[a-z]+_[a-z_]+(?=: )/g) ?? [],
  );
  const ofPython = pythonSources().flatMap(({ text }) => text.match(/(?<=MemsealError\(\s*")\w+/g) ?? []);
  return [...lines, ...ofTools.map((code) => `${code}: tool reply`), ...ofPython.map((code) => `${code}: Python`)];
}

export const listEnvironment = (project) =>
  [...productFiles(project), ...pythonSources()].flatMap(
    ({ text }) => text.match(/(?<=process\.env\.)[A-Z_]+|\bMEMSEAL_[A-Z_]+/g) ?? [],
  );
