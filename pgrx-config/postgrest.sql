-- The role that PostgREST signs in as. Run this once as a superuser, after CREATE EXTENSION, and
-- then give the role a password with psql's \password footfall_postgrest.

-- NOINHERIT: it can do nothing itself but take the role that a request is entitled to.
CREATE ROLE footfall_postgrest LOGIN NOINHERIT;

-- Add footfall_admin to manage sites over HTTP as well.
GRANT footfall_web, footfall_writer, footfall_reader TO footfall_postgrest;

-- PostgREST applies a role's settings to each of its requests.
ALTER ROLE footfall_web SET statement_timeout = '5s';
