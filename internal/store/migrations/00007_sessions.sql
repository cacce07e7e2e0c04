-- A browser's sign-in to the web app. While link_until is set, it is a portal link that has yet to be used.
-- token_hash is of the token that it stands on, or '' where there were no tokens.
CREATE TABLE sessions (
    hash       {KEY}  PRIMARY KEY,
    name       TEXT   NOT NULL,
    role       TEXT   NOT NULL,
    tenant     TEXT   NOT NULL,
    token_hash TEXT   NOT NULL,
    link_until BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
