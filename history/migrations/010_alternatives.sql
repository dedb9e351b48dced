-- The further variants that a search may try. It is null where the evaluation does not search.
ALTER TABLE evaluations ADD COLUMN alternatives TEXT NOT NULL DEFAULT 'null';
