-- `modified` and `size` are the log's when it was read, and null until it has been read to its end.
CREATE TABLE IF NOT EXISTS sessions (
  key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, cwd TEXT, parent TEXT, imported_from TEXT,
  modified INTEGER, size INTEGER, fingerprint INTEGER, mark TEXT, summary TEXT
);

CREATE INDEX IF NOT EXISTS by_time ON sessions (modified, fingerprint);

CREATE INDEX IF NOT EXISTS by_folder ON sessions (cwd, modified, fingerprint);

CREATE INDEX IF NOT EXISTS by_parent ON sessions (parent) WHERE parent IS NOT NULL;

CREATE INDEX IF NOT EXISTS by_origin ON sessions (imported_from) WHERE imported_from IS NOT NULL;

CREATE TABLE IF NOT EXISTS passages (
  key INTEGER PRIMARY KEY, session INTEGER NOT NULL, seq INTEGER, time INTEGER, type TEXT, text TEXT,
  UNIQUE (session, seq)
);

CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
  text, content = passages, content_rowid = key, columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- Without this, the words of a deleted session would stay in the file.
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER IF NOT EXISTS passage_added AFTER INSERT ON passages BEGIN
  INSERT INTO words (rowid, text) VALUES (new.key, new.text);
END;

CREATE TRIGGER IF NOT EXISTS passage_removed AFTER DELETE ON passages BEGIN
  INSERT INTO words (words, rowid, text) VALUES ('delete', old.key, old.text);
END;

-- The time of the latest passage that was dropped to make room.
CREATE TABLE IF NOT EXISTS trimmed (key INTEGER PRIMARY KEY, time INTEGER);

PRAGMA user_version = 2
