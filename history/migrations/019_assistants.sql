-- Saved assistants. Callers give only a name, so it is unique whoever owns it.
CREATE TABLE assistants (
    name TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    shared INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE assistant_versions (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL REFERENCES assistants (name) ON DELETE CASCADE,
    version INTEGER NOT NULL,
    saved_at REAL NOT NULL,
    content TEXT NOT NULL,  -- The entry, the task, the seed and the columns.
    learned TEXT,  -- The hash of what a taught one has learned.
    score TEXT NOT NULL,
    evaluation_id TEXT,  -- No foreign key, as a version outlasts the evaluation that scored it.
    rows_json TEXT NOT NULL,
    row_count INTEGER NOT NULL,
    rows_owner TEXT NOT NULL,
    cuts TEXT,
    UNIQUE (name, version)
);
CREATE TRIGGER text_uses_go_with_their_assistant AFTER DELETE ON assistant_versions BEGIN
    DELETE FROM text_uses WHERE row_id = OLD.id;
END;
