-- Each variant of a run names its model, which used to be read from the part of its id before '#'.
UPDATE runs SET models = (
    SELECT json_group_object(
        key, json_set(value, '$.model', substr(key, 1, instr(key || '#', '#') - 1))
    ) FROM json_each(models)
);

-- What a tuning stores about a variant gets plainer names.
UPDATE runs SET models = (
    SELECT json_group_object(key, json_set(
        json_remove(value, '$.made', '$.searched', '$.final'),
        '$.converted_folders', json(coalesce(json_extract(value, '$.made'), '[]')),
        '$.search_rounds', json_extract(value, '$.searched'),
        '$.final_rounds', json_extract(value, '$.final')
    )) FROM json_each(models)
) WHERE kind = 'tuning';

-- A plan was wrapped in an object that told the kind of its run, which is now a column.
ALTER TABLE runs ADD COLUMN starting_speed_key TEXT;
UPDATE runs SET
    starting_speed_key = json_extract(plan, '$.settings'), plan = json_extract(plan, '$.tuning')
WHERE kind = 'tuning';
UPDATE runs SET plan = json_extract(plan, '$.arrivals') WHERE kind = 'arrivals';

UPDATE runs SET plan = json_insert(plan, '$.variants', json('{}'))
WHERE kind IN ('speed_test', 'evaluation');
