-- Upkeep, and the calls that change what is folded.

-- Writing the row is the lock. In REPEATABLE READ it also fails if a fold has committed since the snapshot.
CREATE FUNCTION footfall_store.lock_upkeep() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO footfall_store.upkeep (ran_at) VALUES (pg_catalog.clock_timestamp())
    ON CONFLICT (only_row) DO UPDATE SET ran_at = pg_catalog.clock_timestamp();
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
