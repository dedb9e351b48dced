-- Evaluations and question sets are their owner's until shared. Those stored so far stay shared.
ALTER TABLE evaluations ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;
UPDATE evaluations SET shared = 1;
CREATE INDEX evaluations_by_owner ON evaluations (owner, shared, id);

-- A name and a number are now unique for each owner, as a clash would give a private set away.
CREATE TABLE owned_question_sets (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    owner TEXT NOT NULL,
    created_at REAL NOT NULL,
    size INTEGER NOT NULL,
    cases TEXT NOT NULL,
    cuts TEXT,
    shared INTEGER NOT NULL DEFAULT 0,
    UNIQUE (name, version, owner)
);
INSERT INTO owned_question_sets
SELECT id, name, version, owner, created_at, size, cases, cuts, 1 FROM question_sets ORDER BY rowid;
DROP TABLE question_sets;
ALTER TABLE owned_question_sets RENAME TO question_sets;
