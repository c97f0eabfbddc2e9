-- Who may read which site. footfall_site_reader holds the privileges on views and reports, and each
-- of them then gives only the sites that the role may read: all for footfall_reader, else those granted.

CREATE FUNCTION footfall_store.site_id(site text) RETURNS integer
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'site_id_wrapper';

CREATE FUNCTION footfall_store.may_read(site integer) RETURNS boolean
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'may_read_wrapper';

CREATE FUNCTION footfall_store.may_read_all() RETURNS boolean
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'may_read_all_wrapper';

GRANT EXECUTE ON FUNCTION footfall_store.may_read, footfall_store.may_read_all TO footfall_site_reader;

CREATE FUNCTION footfall_store.role_named(role text) RETURNS regrole
STABLE LANGUAGE plpgsql AS $$
DECLARE
    found regrole := (SELECT oid FROM pg_roles WHERE rolname = role);
BEGIN
    IF found IS NULL THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" does not exist', role), HINT = 'Make it with CREATE ROLE.';
    END IF;
    RETURN found;
END
$$;

CREATE FUNCTION footfall.grant_site(site text, role text) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    target regrole := footfall_store.role_named(role);
BEGIN
    IF role IN ('footfall_web', 'footfall_writer', 'footfall_site_reader') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role "%s" is shared, and cannot be given a site', role),
            HINT = 'Make a role of your own and grant the site to that.';
    END IF;
    INSERT INTO footfall_store.grants VALUES (footfall_store.site_id(site), target) ON CONFLICT DO NOTHING;
    IF NOT pg_has_role(target::oid, 'footfall_site_reader', 'MEMBER') THEN
        EXECUTE format('GRANT footfall_site_reader TO %s', target);
    END IF;
END
$$;
COMMENT ON FUNCTION footfall.grant_site IS 'Lets a role read the views and reports of one site.';

CREATE FUNCTION footfall.revoke_site(site text, role text) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    id integer := footfall_store.site_id(site);
    target regrole := footfall_store.role_named(role);
BEGIN
    -- The role stays in footfall_site_reader, which by itself shows nothing: it may have sites in other databases.
    DELETE FROM footfall_store.grants g WHERE g.site = id AND g.grantee = target;
END
$$;
COMMENT ON FUNCTION footfall.revoke_site IS 'Undoes grant_site.';

CREATE VIEW footfall.site_grants WITH (security_barrier) AS
SELECT s.name AS site, r.rolname::text AS role
FROM footfall_store.grants g
JOIN footfall_store.sites s ON s.id = g.site
JOIN pg_catalog.pg_roles r ON r.oid = g.grantee
WHERE footfall_store.may_read(s.id);
COMMENT ON VIEW footfall.site_grants IS 'The roles that grant_site has given each site.';

GRANT EXECUTE ON FUNCTION footfall.grant_site, footfall.revoke_site TO footfall_admin;
GRANT SELECT ON footfall.site_grants TO footfall_admin;
