CREATE TABLE evaluations (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    created_at REAL NOT NULL,
    status TEXT NOT NULL,
    process TEXT NOT NULL,
    problem TEXT NOT NULL,
    brief TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    since TEXT NOT NULL,
    needs TEXT NOT NULL,
    models TEXT NOT NULL,
    judge TEXT NOT NULL,
    machine TEXT NOT NULL,
    versions TEXT NOT NULL,
    cases TEXT NOT NULL
);
CREATE INDEX evaluations_by_time ON evaluations (created_at);
CREATE INDEX evaluations_by_brief ON evaluations (brief, created_at);
-- These requests belong to no conversation and no speed test, so no chart of speed reads them.
CREATE TABLE answers (
    id TEXT PRIMARY KEY REFERENCES requests ON DELETE CASCADE,
    setup TEXT NOT NULL,
    question TEXT NOT NULL,
    settled INTEGER NOT NULL
);
CREATE INDEX answers_by_question ON answers (setup, question);
CREATE TABLE evaluation_answers (
    evaluation_id TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    answer_id TEXT NOT NULL REFERENCES answers ON DELETE CASCADE,
    PRIMARY KEY (evaluation_id, answer_id)
);
CREATE INDEX evaluations_by_answer ON evaluation_answers (answer_id);
CREATE TABLE overrules (
    answer_id TEXT NOT NULL REFERENCES answers ON DELETE CASCADE,
    criterion TEXT NOT NULL,
    passed INTEGER,
    owner TEXT NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX overrules_by_answer ON overrules (answer_id);
