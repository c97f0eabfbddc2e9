-- Reports on what visitors achieve. Their days and filters are those of the other reports.

DO $$
DECLARE
    days CONSTANT text := 'first_day date DEFAULT NULL, last_day date DEFAULT NULL, filters jsonb DEFAULT NULL';
    page CONSTANT text := ', top integer DEFAULT 10, skip integer DEFAULT 0';
    by_dimension CONSTANT text := days || ', dimension text DEFAULT NULL';
    report record;
BEGIN
    FOR report IN SELECT * FROM (VALUES
        ('conversions', days || ', compare text DEFAULT NULL',
         'goal text, visitors bigint, conversions bigint, conversion_rate double precision, revenue jsonb,
          previous_visitors bigint, previous_conversions bigint, previous_conversion_rate double precision',
         'A row for each goal: the visitors who reached it, their share of all visitors, and its revenue in each currency.'),
        ('conversions_by', 'goal text, dimension text, ' || days || page,
         'value text, visitors bigint, conversions bigint, all_visitors bigint, conversion_rate double precision',
         'One goal''s conversion rate for each value of a dimension.'),
        ('revenue', by_dimension,
         'value text, currency text, revenue numeric, orders bigint, average numeric',
         'The exact sum of the prop revenue for each value of the prop currency, in all or by a dimension.'),
        ('journeys',
         'path text DEFAULT NULL, ' || days || ', direction text DEFAULT ''after'', depth integer DEFAULT 3' || page,
         'paths text[], visits bigint, share double precision, complete boolean',
         'The commonest trails after or before a page. Without a path, from the start or to the end of visits.'),
        ('loyal_visitors', days || page,
         'visitor bigint, days bigint, visits bigint, pageviews bigint, events bigint,
          first_seen timestamptz, last_seen timestamptz, traits jsonb',
         'The visitors with ids who came on the most days. visitor is visitor_number() of the id.'),
        ('retention', days || ', step text DEFAULT ''week'', returned jsonb DEFAULT NULL',
         'cohort date, period integer, cohort_visitors bigint, visitors bigint, rate double precision',
         'For the ids first seen in each day, week or month, how many came in each period from then on.'),
        ('experiment_results', 'experiment text, ' || days || ', confidence double precision DEFAULT 0.95',
         'variant text, is_control boolean, visitors bigint, converted bigint, conversion_rate double precision,
          lift double precision, lift_low double precision, lift_high double precision, p_value double precision,
          significant boolean, split_p_value double precision, uneven_split boolean',
         'Each variant against the control, with the interval of its lift. The days default to the experiment''s whole life.'),
        ('engagement', by_dimension || page,
         'value text, pageviews bigint, engaged_seconds bigint, avg_engaged_seconds double precision, avg_scroll_depth double precision',
         'Engaged time and scroll depth of the page views that were measured, in all or by a dimension.'),
        ('web_vitals', by_dimension || page,
         'value text, pageviews bigint, lcp double precision, inp double precision, cls double precision,
          fcp double precision, ttfb double precision',
         'Web vitals at the 75th percentile, in milliseconds but for cls, in all or by a dimension.')
    ) AS reports (name, arguments, columns, comment)
    LOOP
        EXECUTE format($sql$
            CREATE FUNCTION footfall.%1$I(site text, %2$s) RETURNS TABLE (%3$s)
            STABLE ROWS 10 LANGUAGE c AS 'MODULE_PATHNAME', '%1$s_wrapper';
            COMMENT ON FUNCTION footfall.%1$I IS %4$L;
            GRANT EXECUTE ON FUNCTION footfall.%1$I TO footfall_site_reader;
        $sql$, report.name, report.arguments, report.columns, report.comment);
    END LOOP;
END
$$;

CREATE FUNCTION footfall.record_measures(
    site text,
    url text,
    measures jsonb,
    ip text DEFAULT NULL,
    user_agent text DEFAULT NULL,
    visitor text DEFAULT NULL,
    at timestamptz DEFAULT NULL
) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'record_measures_wrapper';
COMMENT ON FUNCTION footfall.record_measures IS
    'Adds engaged_seconds, scroll_depth, lcp, inp, cls, fcp or ttfb to the visitor''s view of the page that is nearest to at. It is no hit.';
GRANT EXECUTE ON FUNCTION footfall.record_measures TO footfall_writer;
