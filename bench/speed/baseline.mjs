// What memseal is compared with: one table and FTS5, as durable as memseal, with no encryption, log or guard.
import { randomBytes } from "node:crypto";
import Database from "better-sqlite3";
import { wordsOf } from "./text.mjs";

export function openBaseline(path) {
  const database = new Database(path).exec(`
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
    CREATE TABLE IF NOT EXISTS memories (
      seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL, subject TEXT, source TEXT, at INTEGER);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content = memories, content_rowid = seq, tokenize = porter)`);
  const insert = database.prepare("INSERT INTO memories (id, text, subject, source, at) VALUES (?, ?, ?, ?, ?)");
  const index = database.prepare("INSERT INTO words (rowid, text) VALUES (?, ?)");
  const search = database.prepare(`
    SELECT id, text FROM memories JOIN (SELECT rowid AS seq, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10)
    USING (seq) ORDER BY rank`);
  const remove = database.prepare("DELETE FROM memories WHERE id = ? RETURNING seq, text");
  const unindex = database.prepare("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)");

  const rememberMany = database.transaction((records) => {
    const ids = randomBytes(16 * records.length);
    return records.map(({ text, subject, source }, place) => {
      const id = ids.toString("hex", 16 * place, 16 * place + 16);
      index.run(insert.run(id, text, subject, source, Date.now()).lastInsertRowid, text);
      return { id };
    });
  });
  const anyOf = (words) => words.map((word) => `"${word}"`).join(" OR ");
  return {
    rememberMany,
    remember: (text, options) => rememberMany([{ text, ...options }])[0],
    recall: (query) => search.all(anyOf(wordsOf(query))),
    forget: database.transaction((id) => {
      const { seq, text } = remove.get(id);
      unindex.run(seq, text);
    }),
    close: () => database.close(),
  };
}
