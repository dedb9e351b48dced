CREATE TABLE catalog_versions (
    id INTEGER PRIMARY KEY,
    file TEXT NOT NULL,
    created_at REAL NOT NULL,
    origin TEXT NOT NULL,
    content BLOB NOT NULL
);
CREATE INDEX catalog_versions_by_file ON catalog_versions (file);
