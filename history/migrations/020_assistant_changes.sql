-- Corrections and renamed labels that are not saved as a version yet.
CREATE TABLE assistant_changes (
    name TEXT NOT NULL REFERENCES assistants (name) ON DELETE CASCADE,
    owner TEXT NOT NULL,
    change TEXT NOT NULL,
    comparison TEXT,  -- What its check found. A further change clears it.
    PRIMARY KEY (name, owner)
);
