-- Schemas and roles. Postgres makes schema footfall itself.

DO $$
DECLARE
    role text;
BEGIN
    IF current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('footfall cannot store every page in a database encoded as %s', current_setting('server_encoding')),
            HINT = 'Create the database with ENCODING ''UTF8''.';
    END IF;
    -- Whoever owns the schema could put a function of their own in the place of one of ours.
    IF NOT (SELECT r.rolsuper FROM pg_namespace n JOIN pg_roles r ON r.oid = n.nspowner WHERE n.nspname = 'footfall') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'schema footfall exists, and its owner is not a superuser',
            HINT = 'Drop or rename the schema, or change its owner.';
    END IF;

    -- Roles belong to the cluster, so another database may have made them, or be making them now.
    FOREACH role IN ARRAY ARRAY['writer', 'site_reader', 'reader', 'admin', 'web'] LOOP
        BEGIN
            EXECUTE format('CREATE ROLE %I NOLOGIN', 'footfall_' || role);
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            NULL;
        END;
    END LOOP;
    IF NOT pg_has_role('footfall_reader', 'footfall_site_reader', 'MEMBER') THEN
        GRANT footfall_site_reader TO footfall_reader;
    END IF;
    IF NOT (pg_has_role('footfall_admin', 'footfall_reader', 'MEMBER')
            AND pg_has_role('footfall_admin', 'footfall_writer', 'MEMBER')) THEN
        GRANT footfall_reader, footfall_writer TO footfall_admin;
    END IF;
END
$$;

CREATE SCHEMA footfall_store;
COMMENT ON SCHEMA footfall_store IS 'The tables and inner functions of footfall. Not an interface.';

CREATE SCHEMA footfall_api;
COMMENT ON SCHEMA footfall_api IS 'What footfall offers to the world through PostgREST.';

-- For the pure functions and the counter type.
GRANT USAGE ON SCHEMA footfall TO PUBLIC;
