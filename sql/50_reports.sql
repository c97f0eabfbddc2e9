-- Reports. Days are inclusive, in the site's zone, and default to its last 30.

DO $$
DECLARE
    metrics CONSTANT text := '%1$svisitors bigint, %1$svisits bigint, %1$spageviews bigint, %1$sevents bigint,
        %1$sbounces bigint, %1$svisit_seconds bigint, %1$sbounce_rate double precision,
        %1$savg_visit_seconds double precision, %1$sviews_per_visit double precision';
    columns CONSTANT text := format(metrics, '') || ', imported boolean, ' || format(metrics, 'previous_');
    days CONSTANT text := 'first_day date DEFAULT NULL, last_day date DEFAULT NULL, filters jsonb DEFAULT NULL';
    report record;
BEGIN
    FOR report IN SELECT * FROM (VALUES
        ('summary', days || ', compare text DEFAULT NULL', columns, 1),
        ('timeseries', days || ', step text DEFAULT ''day'', compare text DEFAULT NULL',
         'period timestamp, starts_at timestamptz, ' || columns || ', previous_period timestamp', 100),
        ('breakdown',
         'dimension text, ' || days || ', top integer DEFAULT 10, skip integer DEFAULT 0, compare text DEFAULT NULL, search text DEFAULT NULL',
         'value text, ' || columns, 100),
        ('funnel', 'steps jsonb, ' || days, 'step integer, visitors bigint, conversion_rate double precision, drop_off bigint', 5)
    ) AS reports (name, arguments, columns, rows)
    LOOP
        EXECUTE format($sql$
            CREATE FUNCTION footfall.%1$I(site text, %2$s) RETURNS TABLE (%3$s)
            STABLE ROWS %4$s LANGUAGE c AS 'MODULE_PATHNAME', '%1$s_wrapper';
            GRANT EXECUTE ON FUNCTION footfall.%1$I TO footfall_site_reader;
        $sql$, report.name, report.arguments, report.columns, report.rows);
    END LOOP;
END
$$;

COMMENT ON FUNCTION footfall.summary IS
    'One row of totals for the hits that match. compare => ''previous'' or ''year'' fills the previous_ columns.';
COMMENT ON FUNCTION footfall.timeseries IS
    'A row for each minute, hour, day, week, month or year of the range, with zeros where there were no hits.';
COMMENT ON FUNCTION footfall.breakdown IS
    'A row for each value of a dimension, by visitors and then page views. top => NULL gives all.';
COMMENT ON FUNCTION footfall.funnel IS 'The visitors who pass each of an array of filters, in order, with different hits.';

CREATE FUNCTION footfall.pageviews(site text, url text DEFAULT NULL) RETURNS bigint
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'pageviews_wrapper';
COMMENT ON FUNCTION footfall.pageviews IS 'The page views of all time, of one page or of the site.';

CREATE FUNCTION footfall.page_of(site text, url text) RETURNS TABLE (host text, path text)
STABLE ROWS 1 LANGUAGE c AS 'MODULE_PATHNAME', 'page_of_wrapper';
COMMENT ON FUNCTION footfall.page_of IS 'The page that a URL counts as under the site''s settings. No row if it is no page.';

CREATE FUNCTION footfall.visitor_number(site text, visitor text) RETURNS bigint
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'visitor_number_wrapper';
COMMENT ON FUNCTION footfall.visitor_number IS 'What the column visitor of hits and visits holds for a visitor''s id.';

GRANT EXECUTE ON FUNCTION footfall.pageviews, footfall.page_of, footfall.visitor_number TO footfall_site_reader;
