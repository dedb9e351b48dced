ALTER TABLE requests ADD COLUMN cached_tokens INTEGER;
ALTER TABLE requests ADD COLUMN precision TEXT;
UPDATE requests SET precision = json_extract(settings, '$.precision') WHERE json_valid(settings);

DROP INDEX fair_chat_timings;
CREATE INDEX fair_chat_timings ON requests (
    created_at, conversation_id, model, backend, output_tokens, chunks, submitted_at,
    first_token_at, last_token_at, contended, finish_reason, precision, cached_tokens
) WHERE conversation_id IS NOT NULL;
