-- One draft for each page, in place of one row for each input.
CREATE TABLE page_drafts (
    owner TEXT NOT NULL,
    browser TEXT NOT NULL,
    page TEXT NOT NULL,
    updated_at REAL NOT NULL,
    version INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (owner, browser, page)
);
-- Version 0 of a draft is its page's rows, by their names. ui/state/upgrades.py reads it.
INSERT INTO page_drafts
SELECT owner, browser, page, max(updated_at), 0, json_group_object(name, json(value))
FROM (
    SELECT *, CASE
        WHEN name IN ('order', 'kept-chat') THEN 'chat'
        WHEN name GLOB 'speed-*' OR name GLOB 'custom-*' OR name GLOB 'limit-*' THEN 'speed'
        WHEN name GLOB 'tune-*' THEN 'tune'
        WHEN name IN ('adding-kind', 'new-address', 'new-name', 'server-address') THEN 'models'
        WHEN name IN ('settings-scope', 'imports', 'kept-drafts', 'kept-yaml', 'open-tab-settings-tab')
            OR name GLOB 'pasted-*' THEN 'settings'
        WHEN name IN ('search', 'timings-period', 'open-tab-history-tab')
            OR name GLOB 'ticked_*' THEN 'history'
        ELSE 'choose'
    END AS page
    FROM page_states
    WHERE json_valid(value)
)
GROUP BY owner, browser, page;
DROP TABLE page_states;
