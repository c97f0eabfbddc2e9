-- The views of what was recorded. Each shows a foreign table of the same name, whose rows the library makes.

CREATE FUNCTION footfall_store.view_handler() RETURNS fdw_handler
LANGUAGE c AS 'MODULE_PATHNAME', 'view_handler_wrapper';

CREATE FOREIGN DATA WRAPPER footfall HANDLER footfall_store.view_handler;
CREATE SERVER footfall FOREIGN DATA WRAPPER footfall;

CREATE FOREIGN TABLE footfall_store.addresses (
    site text, hits bigint, without_address bigint, from_proxy bigint, relayed bigint
) SERVER footfall;

DO $$
DECLARE
    of_visit CONSTANT text := 'entry_path text, exit_path text, source text, channel text, referrer_host text, referrer text,
        utm_source text, utm_medium text, utm_campaign text, utm_term text, utm_content text,
        country text, region text, city text, language text,
        browser text, browser_version text, os text, os_version text, device text, screen text, identified boolean';
    view record;
BEGIN
    FOR view IN
        WITH subject (name, columns, count, what) AS (VALUES
            ('site', '', 'pageviews', 'Page views of each site'),
            ('page', 'host text, path text, ', 'pageviews', 'Page views of each page'),
            ('sensor', 'sensor text, ', 'entries', 'Entries of each sensor')
        ), period (name, columns, what) AS (VALUES
            ('hourly', 'hour timestamp', 'hour'), ('daily', 'day date', 'day'),
            ('monthly', 'month date', 'month'), ('yearly', 'year integer', 'year')
        )
        SELECT s.name || '_' || p.name AS name,
               format('%s%s, %s bigint', s.columns, p.columns, s.count) || CASE
                   WHEN p.name = 'hourly' THEN ', starts_at timestamptz'
                   WHEN (s.name, p.name) = ('site', 'daily') THEN ', visitors bigint, visits bigint'
                   ELSE '' END AS columns,
               format('%s, by %s in the site''s zone.', s.what, p.what) AS comment
        FROM subject s, period p
        UNION ALL
        SELECT name || '_counts',
               columns || CASE name WHEN 'page' THEN 'uri text, hash text, ' ELSE '' END || 'year integer, counts footfall.counter',
               what || ': a counter for each year, nested by month, day and hour.'
        FROM subject
        UNION ALL VALUES
        ('overview',
         'active_visitors bigint, pageviews_today bigint, visitors_today bigint,
          pageviews_yesterday bigint, visitors_yesterday bigint, bucket_visitors_today bigint',
         'Each site now: its active visitors, today and yesterday.'),
        ('active_pages', 'host text, path text, active_visitors bigint',
         'For each page, the active visitors whose current visit includes it.'),
        ('visitor_buckets', 'hash smallint, last_seen timestamptz, visitors bigint',
         'The bucket counter''s table: each used bucket, when it was last seen, and the visitors that it has counted.'),
        ('visitor_daily', 'day date, visitors bigint, estimated_visitors double precision',
         'The bucket counter by day. The estimate corrects for collisions, and is NULL where the buckets were too busy.'),
        ('visitor_totals', 'visitors bigint, estimated_visitors double precision, since timestamptz',
         'The bucket counter for all days since its first call or its last reset.'),
        ('visits',
         'day date, visit bigint, visitor bigint, started_at timestamptz, last_seen_at timestamptz,
          pageviews bigint, events bigint, paths text[], bucket smallint, ' || of_visit,
         'Each visit, with its trail of pages. The numbers of visits and visitors hold within one snapshot, and those of ids for ever.'),
        ('hits',
         'day date, at timestamptz, visit bigint, visitor bigint, event text, host text, path text, props jsonb, '
          || of_visit || ', sensors text[]',
         'Each hit, with the dimensions of its visit. A visit''s hits come in order.'),
        ('daily_totals',
         'day date, dimension text, value text, visitors bigint, visits bigint, pageviews bigint, events bigint,
          bounces bigint, visit_seconds bigint, bounce_rate double precision, avg_visit_seconds double precision,
          views_per_visit double precision, imported boolean',
         'The report columns for each day, dimension and value. The row without a dimension is the whole day.'),
        ('ignored_daily', 'day date, reason text, hits bigint', 'The calls that were not recorded, by day and reason.')
    LOOP
        EXECUTE format($sql$
            CREATE FOREIGN TABLE footfall_store.%1$I (site text, %2$s) SERVER footfall;
            CREATE VIEW footfall.%1$I AS SELECT * FROM footfall_store.%1$I;
            COMMENT ON VIEW footfall.%1$I IS %3$L;
            GRANT SELECT ON footfall.%1$I TO footfall_site_reader;
        $sql$, view.name, view.columns, view.comment);
    END LOOP;
END
$$;
