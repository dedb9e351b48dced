ALTER TABLE conversations RENAME COLUMN seats TO columns;
ALTER TABLE requests RENAME COLUMN seat TO column_id;
ALTER TABLE votes RENAME COLUMN ballot TO comparison;
DROP INDEX votes_by_ballot;
CREATE INDEX votes_by_comparison ON votes (voter, comparison);

UPDATE runs SET models = (
    SELECT json_group_object(key, json(CASE
        WHEN json_type(value, '$.setup') IS NULL THEN value
        ELSE json_set(json_remove(value, '$.setup'), '$.speed_key', json_extract(value, '$.setup'))
    END)) FROM json_each(models)
);

-- A run of the kind 'evaluation' was made by one, or was deleted while one held it.
-- The column is renamed, and keeps its declared type, as SQLite drops one only from 3.35 on.
DROP TRIGGER unlisted_goes_with_its_last_evaluation;
ALTER TABLE runs RENAME COLUMN listed TO kind;
UPDATE runs SET kind = CASE
    WHEN kind THEN 'speed_test'
    WHEN json_type(plan, '$.tuning') IS NOT NULL THEN 'tuning'
    WHEN json_type(plan, '$.arrivals') IS NOT NULL THEN 'arrivals'
    ELSE 'evaluation'
END;
CREATE TRIGGER speed_test_goes_with_its_last_evaluation AFTER DELETE ON evaluation_speed_tests BEGIN
    DELETE FROM runs WHERE id = OLD.run_id AND kind IN ('evaluation', 'arrivals')
    AND NOT EXISTS (SELECT 1 FROM evaluation_speed_tests WHERE run_id = OLD.run_id);
END;
