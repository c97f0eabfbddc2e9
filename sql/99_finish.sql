-- What holds for every object above, so that none is overlooked.

-- Without this mark, pg_dump leaves out an extension's rows.
DO $$
DECLARE
    relation regclass;
BEGIN
    FOR relation IN
        SELECT c.oid FROM pg_class c
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_class'::regclass, c.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'footfall'
        WHERE c.relkind IN ('r', 'S') ORDER BY c.oid
    LOOP
        PERFORM pg_extension_config_dump(relation, '');
    END LOOP;
END
$$;

-- Postgres lets anyone call a new function. That is right only for the pure ones that are meant for users.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'footfall'
        -- Every aggregate is marked immutable, so it is its step that tells.
        LEFT JOIN pg_aggregate a ON a.aggfnoid = p.oid
        LEFT JOIN pg_proc step ON step.oid = a.aggtransfn
        WHERE n.nspname NOT IN ('footfall', 'pg_catalog') OR coalesce(step.provolatile, p.provolatile) <> 'i'
    LOOP
        EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', routine);
    END LOOP;
END
$$;
