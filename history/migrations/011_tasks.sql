ALTER TABLE evaluations ADD COLUMN task TEXT NOT NULL DEFAULT '{}';
-- How many tokens begin every prompt of its speed tests alike, and may be reused.
ALTER TABLE evaluations ADD COLUMN shared_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evaluations ADD COLUMN fills_a_sheet INTEGER NOT NULL DEFAULT 0;
-- The file that such an evaluation's answers go back into, and how its columns were read.
CREATE TABLE sheets (
    evaluation_id TEXT PRIMARY KEY REFERENCES evaluations ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    columns TEXT NOT NULL
);
ALTER TABLE next_turns ADD COLUMN document TEXT NOT NULL DEFAULT 'null';
