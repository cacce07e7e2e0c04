-- Run once, when PostgreSQL's volume is first made. Neither owner can open the other's databases.
\getenv hookgov_password DB_PASSWORD_HOOKGOV
\getenv temporal_password DB_PASSWORD_TEMPORAL

CREATE USER hookgov PASSWORD :'hookgov_password';
CREATE USER temporal PASSWORD :'temporal_password';

CREATE DATABASE hookgov OWNER hookgov;
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;

REVOKE ALL ON DATABASE hookgov, temporal, temporal_visibility FROM PUBLIC;
