-- The revision that matches the --config file as a process last started with it.
ALTER TABLE installation ADD COLUMN start_revision BIGINT NOT NULL DEFAULT 0;
UPDATE installation SET start_revision = coalesce((SELECT max(number) FROM revisions WHERE author = 'serve' OR author LIKE '% (serve)'), 0);
