ALTER TABLE contestants RENAME TO rated_variants;
ALTER TABLE evaluations RENAME COLUMN brief TO spec;
ALTER TABLE evaluations RENAME COLUMN models TO variants;
ALTER TABLE answers RENAME COLUMN setup TO answer_key;
ALTER TABLE rounds RENAME COLUMN model TO variant;
DROP INDEX evaluations_by_brief;
CREATE INDEX evaluations_by_spec ON evaluations (spec, created_at);

-- One that is not listed was made by an evaluation, or was deleted while an evaluation held it.
ALTER TABLE runs ADD COLUMN listed INTEGER NOT NULL DEFAULT 1;
CREATE TABLE evaluation_speed_tests (
    evaluation_id TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    PRIMARY KEY (evaluation_id, run_id)
);
CREATE INDEX evaluations_by_speed_test ON evaluation_speed_tests (run_id);
CREATE TRIGGER unlisted_goes_with_its_last_evaluation AFTER DELETE ON evaluation_speed_tests BEGIN
    DELETE FROM runs WHERE id = OLD.run_id AND NOT listed
    AND NOT EXISTS (SELECT 1 FROM evaluation_speed_tests WHERE run_id = OLD.run_id);
END;

-- Each evaluation keeps the speed tests that it showed: the one it named, else the latest to fit.
INSERT OR IGNORE INTO evaluation_speed_tests
SELECT evaluation_id, run_id FROM (
    SELECT evaluations.id AS evaluation_id, runs.id AS run_id, row_number() OVER (
        PARTITION BY evaluations.id, model.key
        ORDER BY runs.id IS json_extract(model.value, '$.speed_run') DESC, runs.created_at DESC
    ) AS place
    FROM evaluations, json_each(evaluations.variants) AS model, runs, json_each(runs.models) AS facts
    WHERE facts.key = json_extract(model.value, '$.id')
    AND json_extract(facts.value, '$.setup') = json_extract(model.value, '$.speed_setup')
    AND runs.created_at >= coalesce(json_extract(evaluations.since, '$.speed'), 0)
    AND 3 <= (
        SELECT count(*) FROM rounds WHERE rounds.run_id = runs.id AND variant = facts.key
        AND rounds.input_tokens = evaluations.input_tokens AND output_tokens = 64
        AND users = json_extract(evaluations.needs, '$.users')
    )
) WHERE place = 1;

UPDATE evaluations SET variants = (
    SELECT json_group_array(json_set(
        json_remove(value, '$.answer_setup', '$.speed_setup', '$.speed_run'),
        '$.answer_key', json_extract(value, '$.answer_setup'),
        '$.speed_key', json_extract(value, '$.speed_setup')
    )) FROM json_each(variants)
);
UPDATE evaluations SET judge = json_set(
    json_remove(judge, '$.answer_setup', '$.speed_setup', '$.speed_run'),
    '$.answer_key', json_extract(judge, '$.answer_setup'),
    '$.speed_key', json_extract(judge, '$.speed_setup')
) WHERE judge != 'null';
