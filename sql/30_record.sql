-- Recording. The library writes the inbox itself, so EXECUTE is all that a caller needs.

CREATE FUNCTION footfall.record_hit(
    site text,
    url text,
    referrer text DEFAULT NULL,
    ip text DEFAULT NULL,
    user_agent text DEFAULT NULL,
    visitor text DEFAULT NULL,
    at timestamptz DEFAULT NULL,
    event text DEFAULT NULL,
    props jsonb DEFAULT NULL,
    country text DEFAULT NULL,
    language text DEFAULT NULL,
    region text DEFAULT NULL,
    city text DEFAULT NULL,
    screen text DEFAULT NULL
) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'record_hit_wrapper';
COMMENT ON FUNCTION footfall.record_hit IS
    'Records a page view, or an event on a page. Returns ''recorded'', or why not. The address and user agent are never stored.';

CREATE FUNCTION footfall.record_hits(hits jsonb) RETURNS text[]
LANGUAGE c AS 'MODULE_PATHNAME', 'record_hits_wrapper';
COMMENT ON FUNCTION footfall.record_hits IS
    'Records an array of up to 100,000 objects with the keys of record_hit. Returns one outcome each.';

CREATE FUNCTION footfall.record_visitor(site text, ip text, at timestamptz DEFAULT NULL) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'record_visitor_wrapper';
COMMENT ON FUNCTION footfall.record_visitor IS
    'Feeds the bucket counter, which keeps 8 bits of the address. Returns ''recorded'', or why not.';

CREATE FUNCTION footfall_store.record_all_step(
    internal, text, text, text, text, text, text, timestamptz, text, jsonb, text, text, text, text, text
) RETURNS internal
LANGUAGE c AS 'MODULE_PATHNAME', 'record_all_step_wrapper';

CREATE FUNCTION footfall_store.record_all_result(internal) RETURNS jsonb
LANGUAGE c AS 'MODULE_PATHNAME', 'record_all_result_wrapper';

CREATE AGGREGATE footfall.record_all(
    site text, url text, referrer text, ip text, user_agent text, visitor text, at timestamptz,
    event text, props jsonb, country text, language text, region text, city text, screen text
) (
    SFUNC = footfall_store.record_all_step,
    STYPE = internal,
    FINALFUNC = footfall_store.record_all_result,
    FINALFUNC_MODIFY = READ_WRITE
);
COMMENT ON AGGREGATE footfall.record_all(text, text, text, text, text, text, timestamptz, text, jsonb, text, text, text, text, text) IS
    'The fastest way to record many hits: an aggregate over the arguments of record_hit. Returns the number of each outcome.';

GRANT EXECUTE ON FUNCTION footfall.record_hit, footfall.record_hits, footfall.record_visitor, footfall.record_all
TO footfall_writer;
