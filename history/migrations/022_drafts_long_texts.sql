-- A draft keeps its documents among the long texts, under its address.
CREATE TRIGGER text_uses_go_with_their_draft AFTER DELETE ON page_drafts BEGIN
    DELETE FROM text_uses WHERE row_id = 'draft ' || OLD.owner || ' ' || OLD.browser || ' ' || OLD.page;
END;
