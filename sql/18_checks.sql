-- Checks of settings. Each gives the value as it is stored, NULL for NULL, or an error that names the cause.

CREATE FUNCTION footfall_store.refuse(message text, hint text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'refuse_wrapper';

CREATE FUNCTION footfall_store.checked_name(what text, name text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF name IS NULL OR btrim(name) = '' OR length(name) > 255 OR name ~ '[[:cntrl:]]' THEN
        PERFORM footfall_store.refuse(format('%s %s needs a name', CASE WHEN what ~ '^[aeiou]' THEN 'an' ELSE 'a' END, what), 'Give 1 to 255 printable characters.');
    END IF;
    RETURN btrim(name);
END
$$;

CREATE FUNCTION footfall_store.zone_name(zone text) RETURNS text
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'zone_name_wrapper';

CREATE FUNCTION footfall_store.checked_zone(zone text) RETURNS text
STRICT LANGUAGE plpgsql AS $$
DECLARE
    proper text := footfall_store.zone_name(zone);
    city text := lower(replace(regexp_replace(btrim(zone), '^.*/', ''), ' ', '_'));
    shift text[] := regexp_match(zone, '([+-])(\d\d?):?(\d\d)?$');
BEGIN
    IF proper IS NULL THEN
        PERFORM footfall_store.refuse(
            format('time zone "%s" is not UTC or an Area/City name', zone),
            format('Try a name such as %s; pg_timezone_names lists them all. Offsets and abbreviations are refused: '
                   'they know nothing of summer time, and Postgres reads UTC+2 as west of Greenwich.',
                   coalesce((
                       SELECT string_agg(name, ', ') FROM (
                           SELECT name FROM pg_timezone_names
                           WHERE name ~ '^(Africa|America|Asia|Australia|Europe|Pacific)/'
                             AND (starts_with(lower(regexp_replace(name, '^.*/', '')), left(city, 5))
                                  OR lower(abbrev) = city
                                  OR utc_offset = (shift[1] || shift[2] || ':' || least(coalesce(shift[3], '00'), '59'))::interval)
                           ORDER BY name NOT LIKE 'Europe/%', name LIMIT 4
                       ) AS near
                   ), 'Europe/Helsinki, America/New_York')));
    END IF;
    RETURN proper;
END
$$;

CREATE FUNCTION footfall_store.checked_timeout(setting text, timeout interval) RETURNS integer
STRICT LANGUAGE plpgsql AS $$
BEGIN
    IF timeout NOT BETWEEN '1 second' AND '1 day' THEN
        PERFORM footfall_store.refuse(format('%s must be between 1 second and 1 day', setting), 'Write it as ''15 minutes''.');
    END IF;
    RETURN extract(epoch FROM timeout);
END
$$;

CREATE FUNCTION footfall_store.normal_host(host text) RETURNS text
IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'normal_host_wrapper';

CREATE FUNCTION footfall_store.checked_hosts(setting text, hosts text[]) RETURNS text[]
STRICT LANGUAGE plpgsql AS $$
DECLARE
    host text;
    normal text[] := '{}';
BEGIN
    FOREACH host IN ARRAY hosts LOOP
        IF footfall_store.normal_host(host) IS NULL THEN
            PERFORM footfall_store.refuse(format('%L in %s is not a host', host, setting),
                                          'Write hosts as example.com. Their subdomains are included.');
        END IF;
        IF footfall_store.normal_host(host) <> ALL (normal) THEN
            normal := normal || footfall_store.normal_host(host);
        END IF;
    END LOOP;
    RETURN normal;
END
$$;

-- One dimension and no NULLs.
CREATE FUNCTION footfall_store.plain_list(list anyarray) RETURNS anyarray
IMMUTABLE STRICT LANGUAGE sql AS 'SELECT ARRAY(SELECT item FROM pg_catalog.unnest(list) AS item WHERE item IS NOT NULL)';

CREATE FUNCTION footfall_store.order_path_rules(rules jsonb) RETURNS jsonb
IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'order_path_rules_wrapper';
