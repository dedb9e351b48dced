-- Which process is writing a reply, so that one left unfinished can be told from one under way.
ALTER TABLE requests ADD COLUMN process TEXT;
ALTER TABLE requests ADD COLUMN asked_tokens INTEGER;
ALTER TABLE requests ADD COLUMN origin TEXT;
CREATE TABLE blind_turns (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    sides TEXT NOT NULL,
    revealed INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, turn)
);
CREATE TABLE contestants (
    id TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    label TEXT NOT NULL,
    settings TEXT NOT NULL
);
-- One row for each pair of answers that a ballot decides. It holds no text, and outlives them.
CREATE TABLE votes (
    ballot TEXT NOT NULL,
    voter TEXT NOT NULL,
    created_at REAL NOT NULL,
    blind INTEGER NOT NULL,
    first_answer TEXT NOT NULL,
    second_answer TEXT NOT NULL,
    first TEXT NOT NULL REFERENCES contestants,
    second TEXT NOT NULL REFERENCES contestants,
    outcome TEXT NOT NULL CHECK (outcome IN ('first', 'second', 'tie', 'neither')),
    PRIMARY KEY (voter, first_answer, second_answer),
    CHECK (first_answer < second_answer)
);
CREATE INDEX votes_by_ballot ON votes (voter, ballot);
