-- What a browser has picked or typed on the pages, and has not sent or saved.
CREATE TABLE page_states (
    owner TEXT NOT NULL,
    browser TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    updated_at REAL NOT NULL,
    PRIMARY KEY (owner, browser, name)
);
CREATE TABLE next_turns (
    conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    blind INTEGER NOT NULL,
    prompts TEXT NOT NULL
);
