-- Long texts are stored once. A row's `cuts` says where each belongs in it. See history/texts.py.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    content TEXT NOT NULL
);
-- `row_id` is the id of a request, an evaluation or a question set.
CREATE TABLE text_uses (
    row_id TEXT NOT NULL,
    text_id INTEGER NOT NULL REFERENCES texts,
    PRIMARY KEY (row_id, text_id)
) WITHOUT ROWID;
CREATE INDEX text_uses_by_text ON text_uses (text_id);
CREATE TRIGGER text_goes_with_its_last_use AFTER DELETE ON text_uses BEGIN
    DELETE FROM texts WHERE id = OLD.text_id
    AND NOT EXISTS (SELECT 1 FROM text_uses WHERE text_id = OLD.text_id);
END;
CREATE TRIGGER text_uses_go_with_their_request AFTER DELETE ON requests BEGIN
    DELETE FROM text_uses WHERE row_id = OLD.id;
END;
CREATE TRIGGER text_uses_go_with_their_evaluation AFTER DELETE ON evaluations BEGIN
    DELETE FROM text_uses WHERE row_id = OLD.id;
END;
ALTER TABLE requests ADD COLUMN cuts TEXT;
ALTER TABLE evaluations ADD COLUMN cuts TEXT;
ALTER TABLE question_sets ADD COLUMN cuts TEXT;

-- What the list of evaluations shows, so that it reads no questions. It can be derived again.
ALTER TABLE evaluations ADD COLUMN pass_rates TEXT NOT NULL DEFAULT '{}';

ALTER TABLE answers RENAME COLUMN settled TO is_final;
-- The column is renamed, and keeps its declared type, as SQLite drops one only from 3.35 on.
ALTER TABLE evaluations RENAME COLUMN fills_a_sheet TO kind;
UPDATE evaluations SET kind = CASE WHEN kind THEN 'sheet' ELSE 'evaluation' END;

-- Each evaluation's variants, alternatives and judge, a row for each.
CREATE TEMP TABLE evaluated AS
SELECT evaluations.id AS evaluation_id, 'variant' AS role, key AS place, value AS variant
FROM evaluations, json_each(variants)
UNION ALL
SELECT evaluations.id, 'alternative', key, value
FROM evaluations, json_each(alternatives) WHERE alternatives != 'null'
UNION ALL
SELECT id, 'judge', 0, judge FROM evaluations WHERE judge != 'null';
CREATE INDEX temp.evaluated_by_evaluation ON evaluated (evaluation_id, role, place);

-- Schema 5 made its keys in another way. Only its variants do not say what they ran on.
ALTER TABLE evaluations ADD COLUMN has_old_keys INTEGER NOT NULL DEFAULT 0;
UPDATE evaluations SET has_old_keys = 1 WHERE json_extract(variants, '$[0].runs_on') IS NULL;

-- A later evaluation could use answers and speed tests that schema 5 had stored under its keys.
-- It gets copies of them under its own keys, and the originals stay for whatever else uses them.
CREATE TEMP TABLE answers_to_copy AS
SELECT evaluation_id, answers.id AS answer_id, answers.rowid AS place,
    json_extract(variant, '$.answer_key') AS new_key,
    answers.id || '-' || json_extract(variant, '$.answer_key') AS copy_id
FROM evaluated JOIN evaluation_answers USING (evaluation_id)
JOIN answers ON answers.id = answer_id JOIN requests ON requests.id = answer_id
WHERE answer_key = json_extract(variant, '$.earlier_answer_key')
AND answer_key != json_extract(variant, '$.answer_key')
AND backend = json_extract(variant, '$.runs_on')
AND precision IS json_extract(variant, '$.precision');

CREATE TEMP TABLE runs_to_copy AS
SELECT evaluation_id, run_id, timed.key AS variant_id,
    json_set(timed.value, '$.speed_key', json_extract(variant, '$.speed_key')) AS new_facts,
    run_id || '-' || json_extract(variant, '$.speed_key') AS copy_id
FROM evaluated JOIN evaluation_speed_tests USING (evaluation_id)
JOIN runs ON runs.id = run_id, json_each(runs.models) AS timed
WHERE json_extract(timed.value, '$.speed_key') = json_extract(variant, '$.earlier_speed_key')
AND json_extract(timed.value, '$.speed_key') != json_extract(variant, '$.speed_key')
AND json_extract(timed.value, '$.backend') = json_extract(variant, '$.runs_on')
AND json_extract(timed.value, '$.settings.precision') IS json_extract(variant, '$.precision');
CREATE TEMP VIEW run_copies AS
SELECT DISTINCT copy_id, run_id, variant_id, new_facts FROM runs_to_copy;

INSERT INTO runs
SELECT copy_id, owner, created_at, status, process, problem, plan, machine, versions,
    json_group_object(variant_id, json(new_facts)), 'evaluation'
FROM run_copies JOIN runs ON runs.id = run_id GROUP BY copy_id;
CREATE TEMP TABLE round_copies AS
SELECT copy_id, rounds.*,
    row_number() OVER (PARTITION BY copy_id ORDER BY number) - 1 AS new_number
FROM run_copies JOIN rounds USING (run_id) WHERE variant = variant_id;
INSERT INTO rounds
SELECT copy_id, new_number, variant, input_tokens, output_tokens, users, other_load, disturbed
FROM round_copies;
INSERT OR IGNORE INTO evaluation_speed_tests SELECT evaluation_id, copy_id FROM runs_to_copy;

INSERT INTO requests (
    id, run_id, round, created_at, model, label, backend, finish_reason, prompt_tokens,
    output_tokens, reasoning_tokens, chunks, submitted_at, started_at, first_token_at,
    first_answer_at, last_token_at, ended_at, contended, load_s, rss_mb, peak_rss_mb, seed, prompt,
    text, reasoning, error, ignored, notices, settings, messages, sent_prompt, asked_tokens, origin,
    cached_tokens, precision, untimed_tokens
)
SELECT
    copy_id, new_run_id, new_round, created_at, model, label, backend, finish_reason, prompt_tokens,
    output_tokens, reasoning_tokens, chunks, submitted_at, started_at, first_token_at,
    first_answer_at, last_token_at, ended_at, contended, load_s, rss_mb, peak_rss_mb, seed, prompt,
    text, reasoning, error, ignored, notices, settings, messages, sent_prompt, asked_tokens, origin,
    cached_tokens, precision, untimed_tokens
FROM (
    SELECT answer_id AS original_id, copy_id, NULL AS new_run_id, NULL AS new_round
    FROM answers_to_copy
    UNION
    SELECT id, id || '-' || copy_id, copy_id, new_number
    FROM round_copies JOIN requests ON requests.run_id = round_copies.run_id AND round = number
) JOIN requests ON id = original_id ORDER BY requests.rowid;

-- Of two answers the one with the higher rowid is the later, and these are older than any other.
INSERT INTO answers (rowid, id, answer_key, question, is_final)
SELECT -row_number() OVER (ORDER BY place DESC), copy_id, new_key, question, is_final
FROM (SELECT DISTINCT answer_id, place, new_key, copy_id FROM answers_to_copy)
JOIN answers ON id = answer_id;
INSERT INTO overrules
SELECT copy_id, criterion, passed, owner, created_at
FROM (SELECT DISTINCT answer_id, copy_id FROM answers_to_copy) JOIN overrules USING (answer_id)
ORDER BY overrules.rowid;
INSERT OR IGNORE INTO evaluation_answers SELECT evaluation_id, copy_id FROM answers_to_copy;

-- A variant now names its model, and an alternative its place in the order, apart from its id.
UPDATE evaluated SET variant = json_set(
    json_remove(variant, '$.earlier_answer_key', '$.earlier_speed_key', '$.mendable'),
    '$.model',
    substr(json_extract(variant, '$.id'), 1, instr(json_extract(variant, '$.id') || '#', '#') - 1),
    '$.runs_on',
    coalesce(json_extract(variant, '$.runs_on'), json_extract(variant, '$.backend')),
    '$.can_try_other_variant',
    json(CASE WHEN json_extract(variant, '$.mendable') THEN 'true' ELSE 'false' END),
    '$.order_to_try',
    CASE role WHEN 'alternative' THEN CAST(
        substr(json_extract(variant, '$.id'), instr(json_extract(variant, '$.id'), '#') + 1)
        AS INTEGER
    ) ELSE 0 END
);
UPDATE evaluations SET variants = (
    SELECT json_group_array(json(variant)) FROM (
        SELECT variant FROM evaluated
        WHERE evaluation_id = evaluations.id AND role = 'variant' ORDER BY place
    )
);
UPDATE evaluations SET alternatives = (
    SELECT json_group_array(json(variant)) FROM (
        SELECT variant FROM evaluated
        WHERE evaluation_id = evaluations.id AND role = 'alternative' ORDER BY place
    )
) WHERE alternatives != 'null';
UPDATE evaluations SET judge = (
    SELECT variant FROM evaluated WHERE evaluation_id = evaluations.id AND role = 'judge'
) WHERE judge != 'null';

DROP VIEW run_copies;
DROP TABLE round_copies;
DROP TABLE runs_to_copy;
DROP TABLE answers_to_copy;
DROP TABLE evaluated;

-- history/older_texts.py takes the long texts out of these rows, and then drops this table.
CREATE TABLE rows_with_whole_texts (table_name TEXT NOT NULL, row_id TEXT NOT NULL);
INSERT INTO rows_with_whole_texts
SELECT 'question_sets', id FROM question_sets WHERE size > 0
UNION ALL
SELECT 'evaluations', id FROM evaluations
UNION ALL
SELECT 'requests', id FROM requests WHERE length(messages) > 200 OR length(settings) > 600;
