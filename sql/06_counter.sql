-- The type footfall.counter. Equal counters have equal bytes, so bytea's functions send, compare and hash it.

CREATE TYPE footfall.counter;

-- Postgres would tell each user who installs the extension that the type is still a shell.
SET LOCAL client_min_messages = warning;

CREATE FUNCTION footfall.counter_in(cstring) RETURNS footfall.counter
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'counter_in_wrapper';
CREATE FUNCTION footfall.counter_out(footfall.counter) RETURNS cstring
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'counter_out_wrapper';
CREATE FUNCTION footfall.counter_receive(internal) RETURNS footfall.counter
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'counter_receive_wrapper';
CREATE FUNCTION footfall.counter_send(footfall.counter) RETURNS bytea
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'byteasend';

CREATE TYPE footfall.counter (
    INPUT = footfall.counter_in, OUTPUT = footfall.counter_out,
    RECEIVE = footfall.counter_receive, SEND = footfall.counter_send,
    STORAGE = extended
);
COMMENT ON TYPE footfall.counter IS 'One year of counts, nested by month, day and hour. Its text is JSON.';
COMMENT ON FUNCTION footfall.counter_in IS 'Reads a counter from JSON text.';
COMMENT ON FUNCTION footfall.counter_out IS 'Writes a counter as JSON text.';
COMMENT ON FUNCTION footfall.counter_receive IS 'Reads and checks a counter''s binary form.';
COMMENT ON FUNCTION footfall.counter_send IS 'A counter''s binary form.';

CREATE CAST (footfall.counter AS jsonb) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (footfall.counter AS jsonb) IS 'Months, days and hours as nested objects, each with its count under "c".';
CREATE CAST (jsonb AS footfall.counter) WITH INOUT AS ASSIGNMENT;
COMMENT ON CAST (jsonb AS footfall.counter) IS 'Checks that every "c" is the sum of the hours below it.';

CREATE FUNCTION footfall.count_at(counter footfall.counter, month int = NULL, day int = NULL, hour int = NULL)
RETURNS bigint IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'count_at_wrapper';
COMMENT ON FUNCTION footfall.count_at IS 'The count of the year, a month, a day or an hour. A NULL part stands for all.';

CREATE FUNCTION footfall.counter_add(footfall.counter, footfall.counter) RETURNS footfall.counter
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'counter_add_wrapper';
COMMENT ON FUNCTION footfall.counter_add IS 'The + operator.';
CREATE FUNCTION footfall.counter_equal(footfall.counter, footfall.counter) RETURNS boolean
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'byteaeq';
COMMENT ON FUNCTION footfall.counter_equal IS 'The = operator.';
CREATE FUNCTION footfall.counter_differ(footfall.counter, footfall.counter) RETURNS boolean
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'byteane';
COMMENT ON FUNCTION footfall.counter_differ IS 'The <> operator.';
CREATE FUNCTION footfall.counter_hash(footfall.counter) RETURNS int
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'hashvarlena';
COMMENT ON FUNCTION footfall.counter_hash IS 'Lets DISTINCT, GROUP BY and EXCEPT take counters.';

CREATE FUNCTION footfall.counter_sum_step(internal, footfall.counter) RETURNS internal
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'counter_sum_step_wrapper';
COMMENT ON FUNCTION footfall.counter_sum_step IS 'Adds a row to sum(counter).';
CREATE FUNCTION footfall.counter_sum_result(internal) RETURNS footfall.counter
IMMUTABLE PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'counter_sum_result_wrapper';
COMMENT ON FUNCTION footfall.counter_sum_result IS 'Ends sum(counter).';

CREATE OPERATOR footfall.+ (LEFTARG = footfall.counter, RIGHTARG = footfall.counter, FUNCTION = footfall.counter_add);
COMMENT ON OPERATOR footfall.+ (footfall.counter, footfall.counter) IS 'Adds two counters hour by hour.';
CREATE AGGREGATE footfall.sum(footfall.counter) (
    STYPE = internal, SFUNC = footfall.counter_sum_step, FINALFUNC = footfall.counter_sum_result, PARALLEL = SAFE
);
COMMENT ON AGGREGATE footfall.sum(footfall.counter) IS 'Adds counters hour by hour.';

-- These stand in pg_catalog so that they work under any search_path.
CREATE OPERATOR pg_catalog.+ (LEFTARG = footfall.counter, RIGHTARG = footfall.counter, FUNCTION = footfall.counter_add);
COMMENT ON OPERATOR pg_catalog.+ (footfall.counter, footfall.counter) IS 'Adds two counters hour by hour.';
CREATE AGGREGATE pg_catalog.sum(footfall.counter) (
    STYPE = internal, SFUNC = footfall.counter_sum_step, FINALFUNC = footfall.counter_sum_result, PARALLEL = SAFE
);
COMMENT ON AGGREGATE pg_catalog.sum(footfall.counter) IS 'Adds counters hour by hour.';
CREATE OPERATOR pg_catalog.<> (
    LEFTARG = footfall.counter, RIGHTARG = footfall.counter, FUNCTION = footfall.counter_differ,
    RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR pg_catalog.<> (footfall.counter, footfall.counter) IS 'Whether any hour''s counts differ.';
CREATE OPERATOR pg_catalog.= (
    LEFTARG = footfall.counter, RIGHTARG = footfall.counter, FUNCTION = footfall.counter_equal,
    COMMUTATOR = OPERATOR(pg_catalog.=), RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
COMMENT ON OPERATOR pg_catalog.= (footfall.counter, footfall.counter) IS 'Whether every hour''s counts are equal.';

CREATE OPERATOR CLASS footfall.counter_ops DEFAULT FOR TYPE footfall.counter USING hash AS
    OPERATOR 1 pg_catalog.=, FUNCTION 1 footfall.counter_hash(footfall.counter);
COMMENT ON OPERATOR CLASS footfall.counter_ops USING hash IS 'Hashes counters.';
