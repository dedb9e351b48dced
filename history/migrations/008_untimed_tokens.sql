ALTER TABLE requests ADD COLUMN untimed_tokens INTEGER;

DROP INDEX fair_chat_timings;
CREATE INDEX fair_chat_timings ON requests (
    created_at, conversation_id, model, backend, output_tokens, chunks, submitted_at,
    first_token_at, last_token_at, contended, finish_reason, precision, cached_tokens,
    untimed_tokens
) WHERE conversation_id IS NOT NULL;
