// Every option of the verifier, declared once. The command's flags and help, the library's options and their types,
// and the refusal of what would go unused all follow from this table. A new option needs a row, and its use in run.ts.
import { isObject } from "./core/encoding.js";
import { badUsage } from "./core/problem.js";
import {
  count,
  type Disk,
  diskOf,
  file,
  fileAmongOthers,
  folders,
  type Kind,
  oneOrMore,
  pathOrKeeper,
  sourceKey,
  span,
  text,
  textAs,
  yesOrNo,
} from "./inputs.js";

interface Option {
  kind: Kind<unknown, unknown>;
  /** The flag, if it is not the option's name with dashes. */
  flag?: string;
  /** For `--help`: the word for its value, and what it does. Those in the usage lines have none. */
  help?: [value: string, what: string];
  /** An option without which this one would go unused. */
  needs?: string;
  /** `tx` checks one transaction, and every option that does not say so here is refused beside it. */
  goesWithTx?: true;
}

export const OPTIONS = {
  /** A folder of bundles or tiles. With `follow`, a list of folders. */
  from: { kind: folders },
  /** `mainnet`, `devnet` or `localnet`. */
  network: { kind: text, goesWithTx: true },
  /** Reports, disclosures, certificates, decisions, proofs or checkpoints. */
  files: { kind: oneOrMore(fileAmongOthers), flag: "file" },
  rpc: {
    kind: oneOrMore(text),
    help: ["URL", "a Solana node, in place of the default; repeat it to compare nodes"],
    needs: "network",
    goesWithTx: true,
  },
  gateway: {
    kind: oneOrMore(text),
    help: ["URL", "an Arweave gateway, in place of the defaults; repeat it for more"],
    needs: "network",
    goesWithTx: true,
  },
  since: { kind: file, help: ["FILE", "a checkpoint, or a --json verdict that passed, which the log must extend"] },
  save: {
    kind: textAs((path, reading) => diskOf(reading).saveInto(path)),
    help: ["DIR", "keep the fetched bundles, for --from"],
  },
  /** A monitor's state: in Node a path, or anywhere `{ bytes, keep }`. */
  state: { kind: pathOrKeeper, help: ["FILE", "remember what passed: check only what is new, and fail on a rollback"] },
  /** Such as `26h`. */
  maxAge: { kind: span, help: ["SPAN", "fail if the newest anchor is older than this, such as 26h"] },
  follow: { kind: yesOrNo, help: ["", "go on to the key that succeeds this one; repeat --from for each log's folder"] },
  witness: { kind: oneOrMore(text), help: ["KEY", "require this witness's cosignature; repeat it for more"] },
  quorum: { kind: count, help: ["N", "how many of the witnesses suffice (default: all)"] },
  /** The root certificates of time-stamping authorities, in PEM or DER. No other is trusted. */
  tsaCert: {
    kind: oneOrMore(file),
    help: ["PEM", "require a timestamp under this root certificate; repeat it for more"],
  },
  entry: { kind: file, help: ["FILE", "the entry of a .tlog-proof that does not carry it"] },
  sourceKey: {
    kind: oneOrMore(sourceKey),
    help: ["KEY", "require each file to disclose a record that this key attested; repeat it for more"],
    needs: "files",
  },
  /** In the library, give a text as `{ content }`. */
  input: { kind: file, help: ["FILE", "the prompt, to hold against a decision's proof"], needs: "files" },
  output: { kind: file, help: ["FILE", "the model's answer, likewise"], needs: "files" },
  sample: { kind: count, help: ["N", "the files must be the N records that --seed draws"], needs: "seed" },
  seed: { kind: text, help: ["TEXT", "the seed that you gave the owner"], needs: "checkpoint" },
  checkpoint: { kind: file, help: ["FILE", "the checkpoint that you took before you gave it"], needs: "sample" },
  /** The signature of one transaction, to check apart from any history. */
  tx: { kind: text, needs: "network", goesWithTx: true },
  leaf: { kind: text, help: ["HEX", "with --tx, a leaf hash"], needs: "tx", goesWithTx: true },
  index: { kind: count, help: ["N", "its position, from 0"], needs: "tx", goesWithTx: true },
  path: { kind: text, help: ["HEX,HEX,...", "its siblings, from the bottom up"], needs: "tx", goesWithTx: true },
} satisfies Record<string, Option>;

type Table = typeof OPTIONS;

/** What the library takes. */
export type VerifyOptions = { [Name in keyof Table]?: Parameters<Table[Name]["kind"]["read"]>[0] | undefined };
/** The same, once read. */
export type ReadOptions = { [Name in keyof Table]?: ReturnType<Table[Name]["kind"]["read"]> };

const withDashes = (name: string) => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

/** The table's rows, each with its name and its flag. */
export const OPTION_LIST = Object.entries<Option>(OPTIONS).map(([name, option]) => ({
  ...option,
  name,
  flag: option.flag ?? withDashes(name),
}));

/** An option that was dropped in silence would leave the user believing in a check that never ran. */
export function readOptions(options: unknown, disk?: Disk): ReadOptions {
  if (!isObject(options)) throw badUsage("The options are an object, such as { from, files }.");
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(OPTIONS, name));
  if (unknown !== undefined) {
    throw badUsage(`There is no option ${JSON.stringify(unknown)}. These exist: ${Object.keys(OPTIONS).join(", ")}.`);
  }
  const isGiven = (name: string) => options[name] !== undefined;
  const given = OPTION_LIST.filter(({ name }) => isGiven(name));
  for (const { flag, needs, goesWithTx } of given) {
    if (isGiven("tx") && !goesWithTx) throw badUsage(`--${flag} does not go with --tx.`);
    const lacking = OPTION_LIST.find(({ name }) => name === needs && !isGiven(name));
    if (lacking) throw badUsage(`--${flag} needs --${lacking.flag}.`);
  }
  return Object.fromEntries(
    given.map(({ name, flag, kind }) => [name, kind.read(options[name], { flag: `--${flag}`, disk })]),
  );
}
