import type { z } from "zod";
import type { Report } from "../../verify/report-format.js";
import { governanceReport, reportInput } from "../audit/report.js";
import type { Context } from "../records/context.js";
import { parse } from "../records/fields.js";
import { forWholeStore } from "./access.js";

export type ReportOptions = z.input<typeof reportInput>;

export function auditMethods(context: Context) {
  return {
    ...forWholeStore(context, {
      /** Checks the store, and signs an account of every erasure that `l3-verify` can check. It names nobody. */
      async governanceReport(options: ReportOptions = {}): Promise<Report> {
        return governanceReport(context, parse(reportInput, options));
      },
    }),
  };
}
