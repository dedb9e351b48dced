-- The time that an evaluation was given, and what it has used. NULL means no limit.
ALTER TABLE evaluations ADD COLUMN minutes REAL;
ALTER TABLE evaluations ADD COLUMN spent_s REAL NOT NULL DEFAULT 0;
-- The smallest sample that a model is scored on. NULL means that each is scored on all the rows.
ALTER TABLE evaluations ADD COLUMN fewest_rows INTEGER;
-- By the id of a variant, the size that was decided for its sample.
ALTER TABLE evaluations ADD COLUMN sample_rows TEXT NOT NULL DEFAULT '{}';
-- Until now, just the evaluations that taught took samples.
UPDATE evaluations SET fewest_rows = 100 WHERE EXISTS (
    SELECT 1 FROM json_each(variants) WHERE json_extract(value, '$.settings.learned') = ''
);

-- The settings and the machine that an answer's times hold for. NULL means that they are not known.
ALTER TABLE answers ADD COLUMN speed_key TEXT;
CREATE TEMP TABLE evaluated AS
SELECT evaluations.id AS evaluation_id, created_at AS began_at,
    json_extract(value, '$.answer_key') AS answer_key,
    json_extract(value, '$.speed_key') AS speed_key,
    ifnull(json_extract(task, '$.repeats'), 1) AS repeats
FROM evaluations, json_each(variants)
UNION
SELECT evaluations.id, created_at,
    json_extract(value, '$.answer_key'), json_extract(value, '$.speed_key'),
    ifnull(json_extract(task, '$.repeats'), 1)
FROM evaluations, json_each(alternatives) WHERE alternatives != 'null';
CREATE INDEX evaluated_by_key ON evaluated (evaluation_id, answer_key);
-- An evaluation asked for those of its answers that came after it began, and reused the others.
-- It asked any repeats in among the first answers, so the times of those tell no pace.
UPDATE answers SET speed_key = (
    SELECT CASE WHEN count(DISTINCT evaluated.speed_key) = 1 THEN max(evaluated.speed_key) END
    FROM evaluation_answers JOIN evaluated USING (evaluation_id)
    WHERE answer_id = answers.id AND evaluated.answer_key = answers.answer_key AND repeats = 1
    AND began_at <= (SELECT created_at FROM requests WHERE requests.id = answers.id)
);
DROP TABLE evaluated;
