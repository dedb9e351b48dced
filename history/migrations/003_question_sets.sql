CREATE TABLE question_sets (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    owner TEXT NOT NULL,
    created_at REAL NOT NULL,
    size INTEGER NOT NULL,
    cases TEXT NOT NULL,
    UNIQUE (name, version)
);
