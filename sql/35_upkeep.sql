-- Upkeep, and the calls that change what is folded.

CREATE FUNCTION footfall_store.shelves() RETURNS text[]
IMMUTABLE LANGUAGE sql RETURN ARRAY['open_days', 'days', 'words', 'buckets', 'notes'];

-- A restore fills the tables one by one, and a fold in between would number words anew. So from the
-- first site on each shelf has a row of no site, whose presence shows that its data has arrived.
CREATE FUNCTION footfall_store.mark_shelves() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    shelf text;
BEGIN
    IF NOT EXISTS (SELECT FROM footfall_store.upkeep) THEN
        INSERT INTO footfall_store.upkeep DEFAULT VALUES ON CONFLICT DO NOTHING;
        FOREACH shelf IN ARRAY footfall_store.shelves() LOOP
            EXECUTE format($sql$INSERT INTO footfall_store.%I VALUES (0, 0, 0, '', '') ON CONFLICT DO NOTHING$sql$, shelf);
        END LOOP;
    END IF;
END
$$;

-- False where there is no site, and so nothing to lock.
CREATE FUNCTION footfall_store.lock_upkeep() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    is_whole boolean;
BEGIN
    IF NOT EXISTS (SELECT FROM footfall_store.sites) THEN
        RETURN false;
    END IF;
    -- Writing the row is the lock. In REPEATABLE READ it also fails if a fold has committed since the snapshot.
    INSERT INTO footfall_store.upkeep DEFAULT VALUES
    ON CONFLICT (only_row) DO UPDATE SET ran_at = clock_timestamp()
    RETURNING ran_at IS NOT NULL INTO is_whole;
    IF is_whole THEN
        EXECUTE (SELECT 'SELECT ' || string_agg(format('EXISTS (SELECT FROM footfall_store.%I WHERE site = 0)', shelf), ' AND ')
                 FROM unnest(footfall_store.shelves()) AS shelf)
        INTO is_whole;
    END IF;
    IF NOT is_whole THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'some tables of footfall have no data yet',
            HINT = 'If a restore is running, wait for it. Otherwise restore all tables of schema footfall_store.';
    END IF;
    RETURN true;
END
$$;

CREATE FUNCTION footfall_store.wake_worker() RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'wake_worker_wrapper';

CREATE FUNCTION footfall.maintain() RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE c AS 'MODULE_PATHNAME', 'maintain_wrapper';
COMMENT ON FUNCTION footfall.maintain IS
    'Does now all the upkeep that is due: folds the inbox, forgets past days, and lets detail expire. It changes no number.';

CREATE FUNCTION footfall.reset_visitors(site text) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    own_id integer := footfall_store.site_id(site);
BEGIN
    PERFORM footfall.maintain();
    DELETE FROM footfall_store.buckets b WHERE b.site = own_id;
    UPDATE footfall_store.sites SET visitors_reset_at = floor(extract(epoch FROM clock_timestamp())) WHERE id = own_id;
END
$$;
COMMENT ON FUNCTION footfall.reset_visitors IS 'Empties the bucket counter of a site, and starts its count again.';

CREATE FUNCTION footfall.erase(site text, first_day date, last_day date, filters jsonb DEFAULT NULL) RETURNS bigint
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE c AS 'MODULE_PATHNAME', 'erase_wrapper';
COMMENT ON FUNCTION footfall.erase IS 'Removes the hits that match from every count, and returns their number.';

CREATE FUNCTION footfall.forget_visitor(site text, visitor text) RETURNS bigint
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE c AS 'MODULE_PATHNAME', 'forget_visitor_wrapper';
COMMENT ON FUNCTION footfall.forget_visitor IS
    'Erases all that ties hits to a visitor''s id, and their props. Totals stay. Returns the number of those hits.';

CREATE FUNCTION footfall.import_totals(site text, totals jsonb) RETURNS bigint
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE c AS 'MODULE_PATHNAME', 'import_totals_wrapper';
COMMENT ON FUNCTION footfall.import_totals IS
    'Stores daily totals that have no hits behind them, in place of those imported before for the same days. Returns the number of days.';

CREATE FUNCTION footfall.check_integrity(site text)
RETURNS TABLE (day date, counter text, stored bigint, recomputed bigint)
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'check_integrity_wrapper';
COMMENT ON FUNCTION footfall.check_integrity IS
    'Checks every checksum, recomputes the counters from single hits, and gives each difference. No rows is good.';

GRANT EXECUTE ON FUNCTION footfall.maintain TO footfall_writer;
GRANT EXECUTE ON FUNCTION
    footfall.reset_visitors, footfall.erase, footfall.forget_visitor, footfall.import_totals, footfall.check_integrity
TO footfall_admin;
