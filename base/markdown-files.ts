// Which files of a folder are read, by an import and as notes.
export const MARKDOWN_EXTENSION = /\.(md|markdown)$/i;

export const isHidden = (name: string) => name.startsWith(".") || name === "node_modules";
