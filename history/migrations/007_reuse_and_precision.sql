ALTER TABLE requests ADD COLUMN cached_tokens INTEGER;
ALTER TABLE requests ADD COLUMN precision TEXT;
UPDATE requests SET precision = json_extract(settings, '$.precision') WHERE json_valid(settings);
