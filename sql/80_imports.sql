-- What `footfall import` calls. Its ledger knows hits again by marks that say nothing of their visitors.

CREATE TABLE footfall_store.imports (
    site integer REFERENCES footfall_store.sites ON DELETE CASCADE,
    stream bigint,
    place bigint,
    marks bytea NOT NULL,
    head bigint NOT NULL,
    times int8range NOT NULL,
    crowd bigint,
    PRIMARY KEY (site, stream, place)
);
CREATE INDEX imports_times ON footfall_store.imports USING gist (times);
-- Marks are hashes, so compressing them only costs time.
ALTER TABLE footfall_store.imports ALTER marks SET STORAGE EXTERNAL;
COMMENT ON TABLE footfall_store.imports IS
    'Two bytes for each imported hit, in the order of its file. head is the time of the first, in seconds since 1970.';

CREATE FUNCTION footfall.import_hits(site text, hits bytea, dry_run boolean) RETURNS jsonb
STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'import_hits_wrapper';
COMMENT ON FUNCTION footfall.import_hits IS
    'For footfall import: records a batch in its binary form. Returns the number of each outcome.';

CREATE FUNCTION footfall.import_marks(site text, times int8range, stream bigint, places int8range, to_add boolean)
RETURNS TABLE (its_stream bigint, place bigint, marks bytea, head bigint, crowd bigint, is_last boolean)
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    own_id integer := footfall_store.site_id(site);
BEGIN
    -- Imports into one site take turns, so each sees the marks of those before it.
    IF to_add THEN
        PERFORM pg_advisory_xact_lock('footfall_store.imports'::regclass::oid::integer, own_id);
    END IF;
    RETURN QUERY
    WITH same_time AS (
        SELECT i.stream, i.place, i.head, i.times FROM footfall_store.imports i
        WHERE i.site = own_id AND i.times && times
    ), wanted AS (
        SELECT i.stream, i.place FROM footfall_store.imports i
        WHERE i.site = own_id AND i.stream = stream AND i.place < upper(places) AND i.place >= (
            SELECT max(j.place) FROM footfall_store.imports j
            WHERE j.site = own_id AND j.stream = stream AND j.place <= lower(places))
        UNION
        SELECT s.stream, s.place FROM same_time s WHERE s.place = 0 AND s.head <@ times
        UNION
        -- Every part of a file that is not in order of time overlaps, so these need a bound.
        (SELECT s.stream, s.place FROM same_time s ORDER BY abs(s.head - lower(times)) LIMIT 64)
    )
    SELECT i.stream, i.place, i.marks, i.head, i.crowd, NOT EXISTS (
        SELECT FROM footfall_store.imports j WHERE j.site = own_id AND j.stream = i.stream AND j.place > i.place)
    FROM wanted w JOIN footfall_store.imports i ON (i.site, i.stream, i.place) = (own_id, w.stream, w.place);
END
$$;
COMMENT ON FUNCTION footfall.import_marks IS
    'For footfall import: the parts of the ledger that hold these places of a stream, or hits of these times.';

CREATE FUNCTION footfall.add_import_marks(
    site text, stream bigint, place bigint, marks bytea, head bigint, times int8range, crowd bigint
) RETURNS void
SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    own_id integer := footfall_store.site_id(site);
    short constant integer := 750;
BEGIN
    -- Following a quiet log adds a hit at a time, and a row for each would cost more than the hit.
    UPDATE footfall_store.imports i SET marks = i.marks || marks, times = range_merge(i.times, times)
    WHERE i.site = own_id AND i.stream = stream AND i.place > place - short AND i.place + length(i.marks) / 2 = place;
    IF NOT FOUND THEN
        INSERT INTO footfall_store.imports VALUES (own_id, stream, place, marks, head, times, crowd);
    END IF;
END
$$;
COMMENT ON FUNCTION footfall.add_import_marks IS 'For footfall import: adds to a stream of the ledger.';

GRANT EXECUTE ON FUNCTION footfall.import_hits, footfall.import_marks, footfall.add_import_marks TO footfall_admin;
