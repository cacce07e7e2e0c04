-- refusal is why the action of an entry was refused, which a repeat of that action is told again.
ALTER TABLE timeline ADD COLUMN refusal TEXT NOT NULL DEFAULT '';
UPDATE timeline SET refusal = replace(replace(replace(replace(replace(replace(text,
        'Asked to acknowledge, which was refused: ', ''),
        'Asked to snooze, which was refused: ', ''),
        'Asked to escalate, which was refused: ', ''),
        'Asked to handover, which was refused: ', ''),
        'Asked to redeliver, which was refused: ', ''),
        'Asked to resolve, which was refused: ', '')
    WHERE action_key <> '' AND text LIKE 'Asked to %, which was refused: %';

-- at_start marks the revisions that may have been made from the file of the last start. Schema 1 did not
-- record which that was, so there it may be any file since the last that a start applied.
ALTER TABLE revisions ADD COLUMN at_start BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE revisions SET at_start = TRUE WHERE number = (SELECT start_revision FROM installation)
    OR (SELECT start_revision FROM installation) = 0 AND restores = 0
        AND number >= (SELECT max(number) FROM revisions WHERE author = 'serve' OR author LIKE '% (serve)');

-- The engine does the rest, once.
UPDATE installation SET unmasked = TRUE;
