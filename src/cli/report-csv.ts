import { stringify } from "csv-stringify/sync";
import type { Report, StatedRequest } from "../../verify/documents/formats.js";
import { guardCell } from "../migrate/spreadsheet.js";

const COLUMNS: Record<string, (request: StatedRequest) => string | number | boolean | null | undefined> = {
  request_id: ({ sealed }) => sealed?.request_id,
  ground: ({ sealed }) => sealed?.ground,
  received_at: ({ sealed }) => sealed?.received_at,
  erased_at: ({ sealed }) => sealed?.erased_at,
  due_by: ({ sealed }) => sealed?.due_by,
  on_time: ({ sealed }) => sealed?.on_time,
  selector: ({ sealed }) => sealed?.selector,
  holds_overridden: ({ sealed }) => sealed?.holds_overridden,
  anchored: ({ asserted }) => asserted.anchored,
  rotated_since: ({ asserted }) => asserted.rotated_since,
  in_key_backup: ({ asserted }) => asserted.in_key_backup,
  disclosed_records: ({ asserted }) => asserted.disclosed_records,
  published_bodies: ({ asserted }) => asserted.published_bodies,
  entry: ({ proven }) => proven.seq,
  records: ({ proven }) => proven.records,
  parties: ({ proven }) => proven.parties,
};

/** One row for each request. It has no evidence or signature, so only the JSON or the page can be checked. */
export function reportCsv({ requests }: Report): string {
  const rows = requests.map((request) => Object.values(COLUMNS).map((cell) => guardCell(String(cell(request) ?? ""))));
  // Excel reads a file as UTF-8 only if it has the mark, and in some regions splits cells at semicolons.
  return stringify([Object.keys(COLUMNS), ...rows], {
    bom: true,
    quoted_match: /[\r\n;\t|]/,
    record_delimiter: "windows",
  });
}
