-- Functions of their arguments alone, which anyone may call.

CREATE FUNCTION footfall.pearson_hash(bytes bytea) RETURNS smallint
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'pearson_hash_wrapper';
COMMENT ON FUNCTION footfall.pearson_hash(bytea) IS 'Pearson''s hash of the bytes, from 0 to 255.';

CREATE FUNCTION footfall.pearson_hash(input text) RETURNS smallint
IMMUTABLE STRICT PARALLEL SAFE
RETURN footfall.pearson_hash(pg_catalog.convert_to(input, 'UTF8'));
COMMENT ON FUNCTION footfall.pearson_hash(text) IS 'Pearson''s hash of the text''s UTF-8 bytes, from 0 to 255.';

CREATE FUNCTION footfall.pearson_hash(address inet) RETURNS smallint
IMMUTABLE STRICT PARALLEL SAFE
RETURN footfall.pearson_hash(pg_catalog.host(address));
COMMENT ON FUNCTION footfall.pearson_hash(inet) IS 'Pearson''s hash of host(address): the address''s bucket.';

CREATE FUNCTION footfall.sanitize_uri(url text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'sanitize_uri_wrapper';
COMMENT ON FUNCTION footfall.sanitize_uri(text) IS
    'The URL''s page under default settings, as http://host/path. NULL if it names no http or https host.';

CREATE FUNCTION footfall.hash_uri(uri text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'hash_uri_wrapper';
COMMENT ON FUNCTION footfall.hash_uri(text) IS 'The SHA-1 of the text as a number in base 62: the hash in page_counts.';
