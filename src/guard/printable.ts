import { inspect } from "node:util";

/** Stored text must not move the cursor, recolour the terminal or reorder a line. JSON keeps its meaning. */
export const printable = (text: string) =>
  text.replace(
    /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** For the owner's log. An unplanned error may quote anything. */
export const logError = (error: unknown) => console.error(printable(inspect(error)));
