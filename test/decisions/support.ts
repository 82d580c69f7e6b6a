import { expect } from "vitest";
import { tempMemory, testClock } from "../support/memory.js";

export const PROMPT = "Ines Varga earns 4,200 a month.\nDoes she get the loan?";
export const REPLY = { model: "clerk-3", input: PROMPT, output: "Yes." };

/** Two of Ines's records, one of Bruno's and a rule about nobody. Each has the word "loan". */
export async function bank(options = {}) {
  const clock = testClock();
  const opened = await tempMemory({ clock, ...options });
  const say = async (text, fields = {}) => (await opened.memory.remember(text, fields)).id;
  const ids = {
    income: await say("Earns 4,200 a month, for the loan", { subject: "Ines Varga", source: "payroll" }),
    debt: await say("Repaid an earlier loan", { subject: "Ines Varga", source: "bureau" }),
    guarantor: await say("Guarantees the loan", { subject: "Bruno", source: "bureau" }),
    rule: await say("A loan needs an income of 3,000"),
  };
  return { ...opened, clock, ids, say };
}

export const refusal = (code) => expect.objectContaining({ code });
export const labelsIn = ({ decisions }) => decisions.map(({ id }) => id);
export const sizeOf = ({ store }) => store.read(({ size }) => size);
