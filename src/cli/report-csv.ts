import { stringify } from "csv-stringify/sync";
import type { Report, StatedRequest } from "../../verify/documents/formats.js";
import { guardCell } from "../migrate/spreadsheet.js";

const SEALED = ["request_id", "ground", "received_at", "erased_at", "due_by", "on_time", "selector"] as const;
const ASSERTED = ["anchored", "rotated_since", "in_key_backup", "disclosed_records", "published_bodies"] as const;
const COLUMNS = [...SEALED, "holds_overridden", ...ASSERTED, "entry", "records", "parties"] as const;

const ROWS_AT_ONCE = 500;

function rowOf({ sealed, asserted, proven: { seq, records, parties } }: StatedRequest): string[] {
  const cells = { ...sealed, ...asserted, entry: seq, records, parties };
  return COLUMNS.map((name) => guardCell(String(cells[name] ?? "")));
}

/** One row for each request. It has no evidence or signature, so only the JSON or the page can be checked. */
export function* reportCsv({ requests }: Report): Generator<string> {
  // Excel reads a file as UTF-8 only if it has the mark, and in some regions splits cells at semicolons.
  const options = { quoted_match: /[\r\n;\t|]/, record_delimiter: "windows" };
  yield stringify([COLUMNS], { ...options, bom: true });
  for (let first = 0; first < requests.length; first += ROWS_AT_ONCE) {
    yield stringify(requests.slice(first, first + ROWS_AT_ONCE).map(rowOf), options);
  }
}
