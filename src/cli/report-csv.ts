import { stringify } from "csv-stringify/sync";
import type { Report, StatedRequest } from "../../verify/documents/formats.js";
import type { Registered } from "../../verify/documents/register/formats.js";
import { guardCell } from "../migrate/spreadsheet.js";

const SEALED = ["request_id", "ground", "received_at", "erased_at", "due_by", "on_time", "selector"] as const;
const ASSERTED = ["anchored", "rotated_since", "in_key_backup", "disclosed_records", "published_bodies"] as const;
const REMAINS = ["shut_on", "shredded_on", "older_keyring", "left_elsewhere"] as const;
const REGISTER = ["type", "status", "outcome", "request_due_by", "closed_on", "timing"] as const;
const COLUMNS = [
  ...SEALED,
  "holds_overridden",
  ...ASSERTED,
  "entry",
  "records",
  "parties",
  ...REMAINS,
  ...REGISTER,
] as const;

const ROWS_AT_ONCE = 500;

type Row = Partial<Record<(typeof COLUMNS)[number], unknown>>;

const ofErasure = ({ sealed, asserted, proven: { seq, records, parties } }: StatedRequest): Row => ({
  ...sealed,
  ...asserted,
  entry: seq,
  records,
  parties,
});

const ofRequest = ({ type, status, outcome, due_by, closing, timing }: Registered): Row => ({
  type,
  status,
  outcome,
  request_due_by: due_by,
  closed_on: closing?.day,
  timing,
});

/** Each erasure, with its request. Then each request that erased nothing, or whose id another scope has too. */
function* rowsOf({ requests: erasures, register }: Report): Generator<Row> {
  const byId = new Map<string | null | undefined, Registered | undefined>();
  for (const request of register) byId.set(request.request_id, byId.has(request.request_id) ? undefined : request);
  const listed = new Set<Registered | undefined>();
  for (const erasure of erasures) {
    const request = byId.get(erasure.sealed?.request_id);
    listed.add(request);
    yield { ...ofErasure(erasure), ...(request && ofRequest(request)) };
  }
  for (const request of register.filter((request) => !listed.has(request))) {
    const { request_id, received_at, seq } = request;
    yield { request_id, received_at, entry: seq, ...ofRequest(request) };
  }
}

/** It has no evidence or signature, so only the JSON or the page can be checked. */
export function* reportCsv(report: Report): Generator<string> {
  // Excel reads a file as UTF-8 only if it has the mark, and in some regions splits cells at semicolons.
  const options = { quoted_match: /[\r\n;\t|]/, record_delimiter: "windows" };
  yield stringify([COLUMNS], { ...options, bom: true });
  const rows = [];
  for (const row of rowsOf(report)) {
    rows.push(COLUMNS.map((name) => guardCell(String(row[name] ?? ""))));
    if (rows.length === ROWS_AT_ONCE) yield stringify(rows.splice(0), options);
  }
  yield stringify(rows, options);
}
