import { hash } from "node:crypto";
import { DataItem } from "@dha-team/arbundles";
import type { FaultKind } from "./faults.js";
import type { Reply, Router } from "./serve.js";

const FREE_ITEM_BYTES = 105 * 1024;
const WINC_PER_BYTE = 1000;
/** The service enters an upload in its database from a queue, so its status is 404 for a while after the receipt. */
const STATUS_LAG_MS = 1500;
const NOT_FOUND: Reply = { status: 404, body: "Not found" };

/** An upload service with Turbo's routes, and a gateway that serves what it accepted. */
export class Storage {
  /** Payloads by id. Delete one to lose it; set one to change it. */
  readonly payloads = new Map<string, Uint8Array>();
  /** The id of every accepted upload, repeats included: the real service takes a repeat for a new upload. */
  readonly charges: string[] = [];
  /** The winc that every wallet has between them. An item past the free size gets 402 unless they cover it. */
  credits = Number.POSITIVE_INFINITY;
  readonly #listedFrom = new Map<string, number>();

  readonly uploadRouter: Router = (method, path, body) => {
    const isUpload = /^\/v1\/tx(\/\w+)?$/.test(path);
    if (method === "POST") return isUpload ? { call: "upload", act: (fault) => this.#accept(body, fault) } : undefined;
    const id = /^\/v1\/tx\/([\w-]+)\/status$/.exec(path)?.[1];
    if (id) return { call: "uploadStatus", act: () => this.#statusOf(id) };
    const bytes = /^\/v1\/price\/bytes\/(\d+)$/.exec(path)?.[1];
    if (bytes) {
      const body = { winc: String(Number(bytes) * WINC_PER_BYTE), adjustments: [] };
      return { call: "price", act: () => ({ status: 200, body }) };
    }
    if (path !== "/v1/info") return undefined;
    return { call: "uploadInfo", act: () => ({ status: 200, body: { freeUploadLimitBytes: FREE_ITEM_BYTES } }) };
  };

  readonly gatewayRouter: Router = (method, path) => {
    const id = /^\/raw\/([\w-]{43})$/.exec(path)?.[1];
    return id && method === "GET" ? { call: "raw", act: (fault) => this.#serve(id, fault) } : undefined;
  };

  async #accept(bytes: Buffer, fault?: FaultKind): Promise<Reply> {
    if (!(await DataItem.verify(bytes))) return { status: 400, body: "Invalid data item" };
    const item = new DataItem(bytes);
    const winc = bytes.length > FREE_ITEM_BYTES ? bytes.length * WINC_PER_BYTE : 0;
    if (winc > this.credits) return { status: 402, body: "Insufficient balance" };
    this.credits -= winc;
    this.charges.push(item.id);
    if (fault !== "wrongData") this.payloads.set(item.id, item.rawData);
    if (!this.#listedFrom.has(item.id)) this.#listedFrom.set(item.id, performance.now() + STATUS_LAG_MS);
    if (fault === "pending") return { status: 202, body: `Data item with ID ${item.id} has already been uploaded` };
    const id = fault === "wrongData" ? "A".repeat(43) : item.id;
    const owner = hash("sha256", item.rawOwner, "base64url");
    return { status: 200, body: { id, owner, winc: String(winc), dataCaches: [], fastFinalityIndexes: [] } };
  }

  #statusOf(id: string): Reply {
    const isListed = this.payloads.has(id) && performance.now() >= (this.#listedFrom.get(id) ?? 0);
    return isListed ? { status: 200, body: { status: "CONFIRMED" } } : NOT_FOUND;
  }

  #serve(id: string, fault?: FaultKind): Reply {
    const payload = this.payloads.get(id);
    if (!payload) return NOT_FOUND;
    if (fault === "pending") return { status: 202, body: "Pending" };
    return { status: 200, body: fault === "wrongData" ? payload.subarray(0, payload.length >> 1) : payload };
  }
}
