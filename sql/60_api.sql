-- Beacons over HTTP: what `footfall serve` calls, and what PostgREST exposes to the world.

CREATE FUNCTION footfall.beacon_headers() RETURNS text[]
    STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'beacon_headers_wrapper';
COMMENT ON FUNCTION footfall.beacon_headers IS
    'The request headers that record_beacons reads, under the current settings.';

-- Bodies and header values are bytea, so that Postgres cannot refuse a batch for one bad byte.
CREATE FUNCTION footfall.record_beacons(
    routes text[], bodies bytea[], peers text[], header_names text[], header_values bytea[]
) RETURNS TABLE (request integer, status smallint, outcome text)
    STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'record_beacons_wrapper';
COMMENT ON FUNCTION footfall.record_beacons IS
    'Records raw HTTP requests, and lists those that were not recorded, counted from 1. '
    'header_values holds, request after request, one value for each of header_names.';

GRANT EXECUTE ON FUNCTION footfall.beacon_headers, footfall.record_beacons TO footfall_writer;

-- PostgREST gives a text/plain body to one unnamed text argument, and an application/json body to
-- one unnamed json argument. jsonb would refuse \u0000 before the beacon is cleaned.
CREATE FUNCTION footfall_api.beacon(text) RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'api_beacon_wrapper';
CREATE FUNCTION footfall_api.beacon(json) RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'api_beacon_wrapper';
COMMENT ON FUNCTION footfall_api.beacon(text) IS 'Records a hit from the tracker.';
COMMENT ON FUNCTION footfall_api.beacon(json) IS 'Records a hit sent as application/json.';

CREATE FUNCTION footfall_api.bucket(text) RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'api_bucket_wrapper';
CREATE FUNCTION footfall_api.bucket(json) RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'api_bucket_wrapper';
COMMENT ON FUNCTION footfall_api.bucket(text) IS 'Feeds the bucket counter alone.';
COMMENT ON FUNCTION footfall_api.bucket(json) IS 'Feeds the bucket counter from application/json.';

CREATE DOMAIN footfall_api."*/*" AS bytea;
COMMENT ON DOMAIN footfall_api."*/*" IS
    'Tells PostgREST to send a result as it is, whatever the request accepts.';

CREATE FUNCTION footfall_api.collector(text) RETURNS footfall_api."*/*"
    LANGUAGE c AS 'MODULE_PATHNAME', 'api_collector_wrapper';
COMMENT ON FUNCTION footfall_api.collector IS
    'Records a hit from the pixel''s query string, and gives the GIF.';

CREATE FUNCTION footfall_api.tracker(v text DEFAULT NULL) RETURNS footfall_api."*/*"
    STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'api_tracker_wrapper';
COMMENT ON FUNCTION footfall_api.tracker IS 'The tracking script. v is ignored: it gets past caches.';

CREATE FUNCTION footfall_api.addons(v text DEFAULT NULL) RETURNS footfall_api."*/*"
    STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'api_addons_wrapper';
COMMENT ON FUNCTION footfall_api.addons IS 'The tracker''s add-ons: links, engagement, web vitals and experiments.';

CREATE FUNCTION footfall_api.views(site text, url text DEFAULT NULL) RETURNS json
    STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'api_views_wrapper';
COMMENT ON FUNCTION footfall_api.views IS
    'Page views of all time and the bucket counter''s total, for a site with public_counts.';

GRANT USAGE ON SCHEMA footfall_api TO footfall_web, footfall_writer;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA footfall_api TO footfall_web;
-- footfall serve answers /rpc/views too.
GRANT EXECUTE ON FUNCTION footfall_api.views TO footfall_writer;
