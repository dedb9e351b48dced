CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    title TEXT NOT NULL,
    system_prompt TEXT,
    seats TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL
);
CREATE INDEX conversations_by_owner ON conversations (owner, updated_at);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    created_at REAL NOT NULL,
    status TEXT NOT NULL,
    process TEXT NOT NULL,
    problem TEXT NOT NULL,
    plan TEXT NOT NULL,
    machine TEXT NOT NULL,
    versions TEXT NOT NULL,
    models TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (created_at);
CREATE TABLE rounds (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    users INTEGER NOT NULL,
    other_load REAL,
    disturbed INTEGER NOT NULL,
    PRIMARY KEY (run_id, number)
);
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    created_at REAL NOT NULL,
    conversation_id TEXT REFERENCES conversations ON DELETE CASCADE,
    turn INTEGER,
    seat TEXT,
    run_id TEXT REFERENCES runs ON DELETE CASCADE,
    round INTEGER,
    model TEXT NOT NULL,
    label TEXT NOT NULL,
    backend TEXT NOT NULL,
    finish_reason TEXT,
    prompt_tokens INTEGER,
    output_tokens INTEGER,
    reasoning_tokens INTEGER,
    chunks INTEGER NOT NULL,
    submitted_at REAL,
    started_at REAL,
    first_token_at REAL,
    first_answer_at REAL,
    last_token_at REAL,
    ended_at REAL,
    contended INTEGER NOT NULL,
    load_s REAL,
    rss_mb REAL,
    peak_rss_mb REAL,
    seed INTEGER,
    prompt TEXT NOT NULL,
    text TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    error TEXT,
    ignored TEXT NOT NULL,
    notices TEXT NOT NULL,
    settings TEXT NOT NULL,
    messages TEXT NOT NULL,
    sent_prompt TEXT NOT NULL
);
CREATE INDEX requests_by_conversation ON requests (conversation_id, turn);
CREATE INDEX requests_by_run ON requests (run_id, round);
-- Holds all that the chart of chat timings reads, which spares it the long rows.
CREATE INDEX fair_chat_timings ON requests (
    created_at, conversation_id, model, backend, output_tokens, chunks, submitted_at,
    first_token_at, last_token_at, contended, finish_reason
) WHERE conversation_id IS NOT NULL;
