-- What taught models have learned, by its hash. Each goes with its last use.
CREATE TABLE learned (hash TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE learned_uses (
    used_by TEXT NOT NULL,  -- The id of an evaluation, or of an assistant's version.
    hash TEXT NOT NULL,
    PRIMARY KEY (used_by, hash)
) WITHOUT ROWID;
CREATE INDEX learned_uses_by_hash ON learned_uses (hash);

CREATE TRIGGER learned_goes_with_its_last_use AFTER DELETE ON learned_uses BEGIN
    DELETE FROM learned WHERE hash = OLD.hash
    AND NOT EXISTS (SELECT 1 FROM learned_uses WHERE hash = OLD.hash);
END;
CREATE TRIGGER learned_uses_go_with_their_evaluation AFTER DELETE ON evaluations BEGIN
    DELETE FROM learned_uses WHERE used_by = OLD.id;
END;
CREATE TRIGGER an_assistant_uses_what_it_learned AFTER INSERT ON assistant_versions
WHEN NEW.learned IS NOT NULL BEGIN
    INSERT OR IGNORE INTO learned_uses VALUES (NEW.id, NEW.learned);
END;
CREATE TRIGGER learned_uses_go_with_their_assistant AFTER DELETE ON assistant_versions BEGIN
    DELETE FROM learned_uses WHERE used_by = OLD.id;
END;
