-- All state. The library reads these tables by the places of their columns and the names of their indexes.

CREATE SEQUENCE footfall_store.ids AS integer;

CREATE FUNCTION footfall_store.fold_name(name text) RETURNS text
IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'fold_name_wrapper';

CREATE TABLE footfall_store.sites (
    id integer PRIMARY KEY DEFAULT nextval('footfall_store.ids'),
    token text COLLATE "C" NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    folded_name text COLLATE "C" NOT NULL UNIQUE,
    name text NOT NULL,
    secret uuid NOT NULL DEFAULT gen_random_uuid(),
    time_zone text NOT NULL DEFAULT 'UTC',
    visit_timeout integer NOT NULL DEFAULT 900,
    identity text NOT NULL DEFAULT 'daily',
    bucket_timeout integer NOT NULL DEFAULT 300,
    hosts text[] NOT NULL DEFAULT '{}',
    keep_params text[] NOT NULL DEFAULT '{}',
    hash_routes boolean NOT NULL DEFAULT false,
    ignored_networks cidr[] NOT NULL DEFAULT '{}',
    blocked_referrers text[] NOT NULL DEFAULT '{}',
    path_rules jsonb NOT NULL DEFAULT '[]',
    public_counts boolean NOT NULL DEFAULT false,
    keep_detail integer,
    visitors_reset_at bigint
);
COMMENT ON TABLE footfall_store.sites IS 'Sites. Timeouts are seconds, keep_detail is days, and times are seconds since 1970.';

CREATE TABLE footfall_store.sensors (
    site integer REFERENCES footfall_store.sites ON DELETE CASCADE,
    id integer DEFAULT nextval('footfall_store.ids'),
    name text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('query', 'referrer')),
    key text,
    value text,
    hosts text[],
    PRIMARY KEY (site, id),
    UNIQUE (site, name)
);

CREATE TABLE footfall_store.goals (
    site integer REFERENCES footfall_store.sites ON DELETE CASCADE,
    name text COLLATE "C",
    filters jsonb NOT NULL,
    PRIMARY KEY (site, name)
);

CREATE TABLE footfall_store.experiments (
    site integer REFERENCES footfall_store.sites ON DELETE CASCADE,
    id integer DEFAULT nextval('footfall_store.ids'),
    name text NOT NULL,
    variants text[] NOT NULL,
    goal text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (site, id),
    UNIQUE (site, name),
    FOREIGN KEY (site, goal) REFERENCES footfall_store.goals DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE footfall_store.grants (
    site integer REFERENCES footfall_store.sites ON DELETE CASCADE,
    grantee regrole,
    PRIMARY KEY (site, grantee)
);

CREATE FUNCTION footfall_store.invalidate_sites() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'invalidate_sites_wrapper';

CREATE FUNCTION footfall_store.sites_changed() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM footfall_store.invalidate_sites();
    RETURN NULL;
END
$$;

CREATE TRIGGER changed AFTER UPDATE OR DELETE ON footfall_store.sites
EXECUTE FUNCTION footfall_store.sites_changed();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON footfall_store.sensors
EXECUTE FUNCTION footfall_store.sites_changed();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON footfall_store.experiments
EXECUTE FUNCTION footfall_store.sites_changed();

-- No index and no foreign key: either would make recording calls wait for each other.
-- Giving pages back can cancel queries on a standby, so the worker does it, and seldom.
CREATE TABLE footfall_store.inbox (
    site integer NOT NULL,
    calls integer NOT NULL,
    stamp bigint NOT NULL,
    batch bytea NOT NULL
) WITH (vacuum_truncate = off, toast.vacuum_truncate = off, toast_tuple_target = 8160);
ALTER TABLE footfall_store.inbox ALTER batch SET STORAGE EXTERNAL;
-- Or else logical replication would carry its inserts and not its deletes, and count each hit twice.
ALTER TABLE footfall_store.inbox REPLICA IDENTITY FULL;
COMMENT ON TABLE footfall_store.inbox IS 'Recorded calls that are not folded yet.';

DO $$
DECLARE
    shelf record;
BEGIN
    FOR shelf IN VALUES
        ('open_days', 'Blocks of hits that still have their visitors'' hashes, by day.'),
        ('days', 'Blocks of forgotten days, and totals, by day.'),
        ('words', 'The dictionaries that give words and ids their numbers, by field.'),
        ('buckets', 'The calls of the bucket counter, by span of time.'),
        ('notes', 'Traits, exposures to experiments, and the measures of open days, by topic.')
    LOOP
        -- Uncompressed, so that one column of a block can be read without the others.
        EXECUTE format($sql$
            CREATE TABLE footfall_store.%1$I (
                site integer,
                key bigint,
                id bigint,
                head bytea NOT NULL,
                body bytea NOT NULL,
                PRIMARY KEY (site, key, id)
            ) WITH (vacuum_truncate = off, toast.vacuum_truncate = off, toast_tuple_target = 4000);
            ALTER TABLE footfall_store.%1$I ALTER head SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL;
            COMMENT ON TABLE footfall_store.%1$I IS %2$L;
        $sql$, shelf.column1, shelf.column2);
    END LOOP;
END
$$;

CREATE TABLE footfall_store.upkeep (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    ran_at timestamptz,
    tidied_at timestamptz,
    last_error text
) WITH (vacuum_truncate = off);
