-- A taught model says how sure it is of an answer, why it needs a look, and what else it might be.
ALTER TABLE requests ADD COLUMN confidence REAL;
ALTER TABLE requests ADD COLUMN check_this TEXT;
ALTER TABLE requests ADD COLUMN second_guess TEXT;
