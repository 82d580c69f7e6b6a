// The bytes that open trips have yet to send. The row of each trip holds their digest.
import { createHash } from "node:crypto";
import type { Parcel } from "../../../anchor/journal.js";
import type { Sql } from "../sqlite/sql.js";

export function digestOfParcel({ bundle, dataItem, memo }: Parcel): string {
  const digest = createHash("sha256").update(JSON.stringify([bundle?.length, dataItem?.length, memo]));
  return digest
    .update(bundle ?? "")
    .update(dataItem ?? "")
    .digest("hex");
}

export function storedParcel(sql: Sql, trip: number): Parcel {
  const query = "SELECT * FROM trip_parcels WHERE trip = ?";
  const row = sql.row<{ bundle: Buffer | null; data_item: Buffer | null; memo: string | null }>(query, trip);
  const memo = row?.memo ? JSON.parse(row.memo) : undefined;
  return { bundle: row?.bundle ?? undefined, dataItem: row?.data_item ?? undefined, memo };
}

/** With no parcel, it deletes. */
export function storeParcel(sql: Sql, trip: number, parcel: Parcel | undefined): void {
  sql.run("DELETE FROM trip_parcels WHERE trip = ?", trip);
  if (!parcel) return;
  const { bundle = null, dataItem = null, memo } = parcel;
  sql.run("INSERT INTO trip_parcels VALUES (?, ?, ?, ?)", trip, bundle, dataItem, memo ? JSON.stringify(memo) : null);
}
