// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. Cells that begin with an
// apostrophe get one too, so that taking one off always gives the text back.
export const guardCell = (text: string) => (/^(['\t\r\n]|\s*[=+\-@＝＋－＠])/.test(text) ? `'${text}` : text);
export const unguardCell = (cell: string) => (cell.startsWith("'") ? cell.slice(1) : cell);
