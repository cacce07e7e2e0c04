-- The new name stops a process of an earlier release that was left running, which would send compressed bytes as they are.
ALTER TABLE events RENAME COLUMN payload TO content;

-- plain_size is that of a payload which content has as a Zstandard frame. It is 0 where content is the payload itself.
ALTER TABLE events ADD COLUMN plain_size INTEGER NOT NULL DEFAULT 0;
