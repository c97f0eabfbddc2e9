-- Alerts: a spike or a silence against the usual level, announced once an episode.

CREATE TABLE footfall_store.alerts (
    id integer PRIMARY KEY DEFAULT nextval('footfall_store.ids'),
    site integer NOT NULL REFERENCES footfall_store.sites ON DELETE CASCADE,
    name text NOT NULL,
    kind text NOT NULL,
    filters jsonb,
    dimension text,
    span integer NOT NULL,
    factor double precision,
    min_visits integer NOT NULL,
    emails text[] NOT NULL,
    webhook text,
    checked_at timestamptz,
    last_error text,
    UNIQUE (site, name)
);
COMMENT ON COLUMN footfall_store.alerts.span IS 'Seconds.';

CREATE TABLE footfall_store.episodes (
    id bigserial PRIMARY KEY,
    alert integer NOT NULL REFERENCES footfall_store.alerts ON DELETE CASCADE,
    value text,
    started_at timestamptz NOT NULL,
    unusual_at timestamptz NOT NULL,
    ended_at timestamptz,
    visits bigint NOT NULL,
    usual_visits double precision NOT NULL
);
CREATE INDEX ON footfall_store.episodes (alert, ended_at);
COMMENT ON COLUMN footfall_store.episodes.unusual_at IS 'The last check that found the level unusual.';

CREATE FUNCTION footfall.add_alert(
    site text,
    name text,
    kind text DEFAULT 'spike',
    filters jsonb DEFAULT NULL,
    dimension text DEFAULT NULL,
    span interval DEFAULT NULL,
    factor double precision DEFAULT NULL,
    min_visits integer DEFAULT NULL,
    emails text[] DEFAULT NULL,
    webhook text DEFAULT NULL
) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    is_spike boolean := lower(kind) = 'spike';
BEGIN
    PERFORM footfall_store.check_filters(site, filters, dimension);
    IF kind IS NULL OR lower(kind) NOT IN ('spike', 'silence') THEN
        PERFORM footfall_store.refuse(format('unknown kind of alert "%s"', kind), 'The kinds are spike and silence.');
    ELSIF span NOT BETWEEN '1 minute' AND '1 day' THEN
        PERFORM footfall_store.refuse('span must be between 1 minute and 1 day', 'Write it as ''15 minutes''.');
    ELSIF factor IS NOT NULL AND NOT (is_spike AND factor > 1 AND factor <= 1e6) THEN
        PERFORM footfall_store.refuse('factor is for spikes, and must be above 1 and at most 1,000,000', 'With 3, a spike is three times the usual visits.');
    ELSIF min_visits < 1 THEN
        PERFORM footfall_store.refuse('min_visits must be 1 or more', 'It is the least that a spike has, or that the usual level has before a silence.');
    ELSIF cardinality(emails) > 50 THEN
        PERFORM footfall_store.refuse('an alert takes at most 50 email addresses', 'Use a mailing list.');
    END IF;
    INSERT INTO footfall_store.alerts (site, name, kind, filters, dimension, span, factor, min_visits, emails, webhook)
    VALUES (
        footfall_store.site_id(site), footfall_store.checked_name('alert', name), lower(kind), filters, nullif(dimension, ''),
        coalesce(extract(epoch FROM span), CASE WHEN is_spike THEN 900 ELSE 3600 END),
        CASE WHEN is_spike THEN coalesce(factor, 3) END,
        coalesce(min_visits, CASE WHEN is_spike THEN 20 ELSE 10 END),
        ARRAY(SELECT DISTINCT footfall_store.checked_target('email', address) FROM unnest(emails) AS address ORDER BY 1),
        CASE WHEN webhook <> '' THEN footfall_store.checked_target('webhook', webhook) END
    ) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        PERFORM footfall_store.already_has('alert', name);
    END IF;
END
$$;
COMMENT ON FUNCTION footfall.add_alert IS
    'Watches the visits that match the filters, in all or for each value of a dimension, for a spike or a silence.';

CREATE FUNCTION footfall.remove_alert(site text, name text) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    own_id integer := footfall_store.site_id(site);
BEGIN
    DELETE FROM footfall_store.alerts a WHERE a.site = own_id AND a.name = remove_alert.name;
    IF NOT FOUND THEN
        PERFORM footfall_store.no_such('alert', name);
    END IF;
END
$$;
COMMENT ON FUNCTION footfall.remove_alert IS 'Removes an alert with its episodes.';

CREATE FUNCTION footfall_store.alert_readings(
    site text, kind text, filters jsonb, dimension text, span integer, factor double precision, min_visits integer, at timestamptz
) RETURNS TABLE (value text, visits bigint, usual_visits double precision, is_unusual boolean, is_alarming boolean)
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'alert_readings_wrapper';

CREATE FUNCTION footfall_store.announce(site text, alert footfall_store.alerts, episode footfall_store.episodes) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    minutes integer := round(alert.span / 60.0);
    payload jsonb := jsonb_build_object(
        'episode', episode.id, 'site', site, 'alert', alert.name, 'kind', alert.kind, 'dimension', alert.dimension,
        'value', episode.value, 'filters', alert.filters, 'started_at', episode.started_at, 'span_seconds', alert.span,
        'visits', episode.visits, 'usual_visits', episode.usual_visits,
        'text', format('%s on %s%s: %s in the last %s, where about %s is usual.', initcap(alert.kind), site,
                       ' for ' || alert.dimension || ' ' || coalesce(episode.value, '(none)'),
                       CASE episode.visits WHEN 0 THEN 'no visits' WHEN 1 THEN '1 visit' ELSE episode.visits || ' visits' END,
                       CASE minutes WHEN 1 THEN 'minute' WHEN 60 THEN 'hour' ELSE minutes || ' minutes' END,
                       round(episode.usual_visits)));
BEGIN
    -- Any role can listen, so this names no site. The view alert_episodes has the rest.
    PERFORM pg_notify('footfall_alerts', jsonb_build_object('episode', episode.id, 'kind', alert.kind)::text);
    PERFORM footfall.queue_delivery(site, channel, target, alert.kind, payload, 'episode ' || episode.id)
    FROM (SELECT 'email', unnest(alert.emails) UNION ALL SELECT 'webhook', alert.webhook) AS targets (channel, target)
    WHERE target IS NOT NULL;
END
$$;

-- The caller holds the lock on the alert's row. Gives the number of episodes that began.
CREATE FUNCTION footfall_store.check_alert(alert footfall_store.alerts, at timestamptz) RETURNS integer
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    -- A site that is down is silent on every page.
    most_open CONSTANT integer := 10;
    calm CONSTANT interval := greatest(make_interval(secs => alert.span), '30 minutes');
    site_name text := (SELECT s.name FROM footfall_store.sites s WHERE s.id = alert.site);
    episode footfall_store.episodes;
    begun integer := 0;
BEGIN
    FOR episode IN
        WITH readings AS MATERIALIZED (
            SELECT * FROM footfall_store.alert_readings(
                site_name, alert.kind, alert.filters, alert.dimension, alert.span, alert.factor, alert.min_visits, at)
        ), judged AS (
            -- Without a reading there were no visits: that ends a spike, and keeps a silence going.
            SELECT e.id, e.value, CASE WHEN coalesce(r.is_unusual, alert.kind = 'silence') THEN at ELSE e.unusual_at END AS unusual_at
            FROM footfall_store.episodes e LEFT JOIN readings r ON r.value IS NOT DISTINCT FROM e.value
            WHERE e.alert = alert.id AND e.ended_at IS NULL
        ), updated AS (
            UPDATE footfall_store.episodes e
            SET unusual_at = j.unusual_at, ended_at = CASE WHEN j.unusual_at + calm <= at THEN at END
            FROM judged j WHERE e.id = j.id
        )
        INSERT INTO footfall_store.episodes (alert, value, started_at, unusual_at, visits, usual_visits)
        SELECT alert.id, r.value, at, at, r.visits, r.usual_visits FROM readings r
        WHERE r.is_alarming AND NOT EXISTS (SELECT FROM judged j WHERE j.value IS NOT DISTINCT FROM r.value)
        ORDER BY abs(r.visits - r.usual_visits) DESC, r.value LIMIT most_open - (SELECT count(*) FROM judged)
        RETURNING *
    LOOP
        PERFORM footfall_store.announce(site_name, alert, episode);
        begun := begun + 1;
    END LOOP;
    DELETE FROM footfall_store.episodes e WHERE e.alert = alert.id AND e.ended_at < at - interval '90 days';
    RETURN begun;
END
$$;

CREATE FUNCTION footfall.check_alerts(at timestamptz DEFAULT NULL) RETURNS integer
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    alert footfall_store.alerts;
    begun integer := 0;
    error text;
BEGIN
    IF at NOT BETWEEN '1990-01-01' AND clock_timestamp() THEN
        PERFORM footfall_store.refuse('alerts cannot be checked for the future, or before 1990', 'Leave out at to check them for now.');
    END IF;
    at := date_trunc('second', coalesce(at, clock_timestamp()));
    -- An alert that another caller is checking, or has checked for this second, is theirs.
    FOR alert IN
        SELECT * FROM footfall_store.alerts a WHERE (a.checked_at IS NULL OR a.checked_at < at) AND footfall_store.may_read(a.site)
        ORDER BY a.id FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        error := NULL;
        BEGIN
            begun := begun + footfall_store.check_alert(alert, at);
        EXCEPTION WHEN invalid_parameter_value OR undefined_object OR data_corrupted THEN
            -- Such as a goal that is gone. It must not hold up the other alerts.
            error := SQLERRM;
        END;
        UPDATE footfall_store.alerts SET checked_at = at, last_error = error WHERE id = alert.id;
    END LOOP;
    RETURN begun;
END
$$;
COMMENT ON FUNCTION footfall.check_alerts IS
    'Checks every alert, announces the episodes that begin, and returns their number. Any number of callers may run it at once.';

CREATE FUNCTION footfall_store.forget_episodes(site integer, since timestamptz, until timestamptz) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    WITH gone AS (
        DELETE FROM footfall_store.episodes e USING footfall_store.alerts a
        WHERE a.id = e.alert AND a.site = forget_episodes.site AND e.value IS NOT NULL
          AND e.unusual_at >= since AND e.started_at - make_interval(secs => a.span) < until
        RETURNING e.id
    )
    DELETE FROM footfall_store.outbox o USING gone WHERE o.site = forget_episodes.site AND o.once = 'episode ' || gone.id;
END;

CREATE VIEW footfall.alerts WITH (security_barrier) AS
SELECT s.name AS site, a.name AS alert, a.kind, a.filters, a.dimension, make_interval(secs => a.span) AS span,
       a.factor, a.min_visits, a.emails, a.webhook, a.checked_at, a.last_error
FROM footfall_store.alerts a JOIN footfall_store.sites s ON s.id = a.site
WHERE footfall_store.may_read(s.id);
COMMENT ON VIEW footfall.alerts IS 'The alerts of each site, where they go, and when they were last checked.';

CREATE VIEW footfall.alert_episodes WITH (security_barrier) AS
SELECT e.id AS episode, s.name AS site, a.name AS alert, a.kind, a.dimension, e.value, e.started_at, e.ended_at,
       e.visits, e.usual_visits
FROM footfall_store.episodes e JOIN footfall_store.alerts a ON a.id = e.alert JOIN footfall_store.sites s ON s.id = a.site
WHERE footfall_store.may_read(s.id);
COMMENT ON VIEW footfall.alert_episodes IS 'The spikes and silences of the last 90 days, with their visits when they began.';

GRANT EXECUTE ON FUNCTION footfall.add_alert, footfall.remove_alert, footfall.check_alerts TO footfall_admin;
GRANT SELECT ON footfall.alerts TO footfall_admin;
GRANT SELECT ON footfall.alert_episodes TO footfall_site_reader;
