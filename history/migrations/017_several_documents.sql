-- A request names the documents that it was sent. Of an earlier one, that is known where its
-- conversation still has the same document attached.
ALTER TABLE requests ADD COLUMN documents TEXT NOT NULL DEFAULT '[]';
UPDATE requests SET documents = (
    SELECT json_group_array(json_extract(document, '$[0]')) FROM next_turns
    WHERE next_turns.conversation_id = requests.conversation_id AND 1 = instr(
        json_extract(requests.messages, '$[0].content'),
        '<document>' || char(10) || json_extract(document, '$[1]') || char(10) || '</document>'
    )
)
WHERE conversation_id IN (SELECT conversation_id FROM next_turns WHERE document != 'null');

-- A conversation has a list of documents, where it had one or none.
UPDATE next_turns SET document = CASE document WHEN 'null' THEN '[]' ELSE '[' || document || ']' END;
ALTER TABLE next_turns RENAME COLUMN document TO documents;
