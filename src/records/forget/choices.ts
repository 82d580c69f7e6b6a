// Records that could as well go as stay.
import { MemsealError } from "../../../base/error.js";

const CHOICES = [
  { name: "withVersions", left: "versions", about: "Other versions or copies" },
  { name: "withDerived", left: "derived", about: "Records that derive from these" },
  {
    name: "withSourced",
    left: "sourced",
    about: "Records about others that this subject only sourced, or whose id has the name",
  },
] as const;
type Choices = Partial<Record<(typeof CHOICES)[number]["name"], boolean>> & { dryRun?: boolean };

/** Only the caller can know whether these should go. It takes the erasure back, and a dry run lists them. */
export function requireChoices(
  left: Partial<Record<(typeof CHOICES)[number]["left"], unknown[]>>,
  given: Choices,
): void {
  const open = CHOICES.filter((choice) => given[choice.name] === undefined && left[choice.left]?.length);
  if (open.length === 0 || given.dryRun) return;
  throw new MemsealError("choice_needed", (option) => {
    const asks = open.map(
      ({ name, left: list, about }) =>
        `${about}: ${left[list]?.length}. Give ${option(name, true)} to forget them too, or ${option(name, false)} to keep them.`,
    );
    return `Nothing was forgotten. ${asks.join(" ")}`;
  });
}
