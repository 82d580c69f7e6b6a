// `tsa` beside one destination, or with none.
import { gravestOf } from "../../base/error.js";
import type { AnchorOptions, TimestampOptions } from "../options.js";
import { type Authority, parseAuthorities } from "../time/authority.js";
import { leaveBesideBundles } from "../time/beside.js";
import { stamp, type TimestampOutcome } from "../time/stamping.js";
import { type AnchorHost, type AnchorResult, anchorAt } from "./one-place.js";

export interface TimestampResult extends Pick<AnchorResult, "dryRun" | "verifierKey" | "size" | "warnings"> {
  timestamps: TimestampOutcome[];
}

const inTurn = <T>({ journal }: AnchorHost, { dryRun }: AnchorOptions, work: () => Promise<T>) =>
  dryRun ? work() : journal.exclusively(work);

async function stampBy(host: AnchorHost, authorities: Authority[], size: number, options: AnchorOptions) {
  const timestamps: TimestampOutcome[] = [];
  for (const authority of authorities) timestamps.push(await stamp(host, authority, [size], options));
  return { timestamps, warnings: timestamps.flatMap(({ error, warning }) => error?.message ?? warning ?? []) };
}

/** With no anchor to go on with, it fails if no authority answers. */
export async function timestampAlone(host: AnchorHost, options: TimestampOptions): Promise<TimestampResult> {
  const { verifierKey } = host.source;
  const size = host.source.size();
  const authorities = parseAuthorities(options.tsa);
  const stamped = await inTurn(host, options, () => stampBy(host, authorities, size, options));
  const errors = stamped.timestamps.flatMap(({ error }) => error ?? []);
  if (errors.length === stamped.timestamps.length) throw gravestOf(errors);
  return { dryRun: options.dryRun === true, verifierKey, size, ...stamped };
}

/** The log may grow meanwhile, so the token is asked for afterwards, over the checkpoint that was anchored. */
export async function anchorAndTimestamp(host: AnchorHost, options: AnchorOptions): Promise<AnchorResult> {
  const authorities = parseAuthorities(options.tsa);
  const result = await anchorAt(host, options);
  if (authorities.length === 0) return result;
  return inTurn(host, options, async () => {
    const { timestamps, warnings } = await stampBy(host, authorities, result.size, options);
    if (result.network === "folder" && !result.dryRun) leaveBesideBundles(host.journal, result.destination);
    return { ...result, timestamps, warnings: [...result.warnings, ...warnings] };
  });
}
