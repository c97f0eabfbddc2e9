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
    -- A dropped role would be dumped as its number, which the new cluster may give to another.
    PERFORM pg_extension_config_dump('footfall_store.grants', 'WHERE grantee::oid IN (SELECT oid FROM pg_catalog.pg_roles)');
END
$$;

-- pg_restore --jobs loads an extension's tables in any order, with their foreign keys already in place.
-- So those only cascade and restrict deletes: the functions that insert look up what they refer to.
DO $$
DECLARE
    on_insert record;
BEGIN
    FOR on_insert IN
        SELECT t.tgrelid::regclass AS relation, t.tgname FROM pg_trigger t, pg_extension e
        WHERE e.extname = 'footfall' AND t.tgrelid = ANY (e.extconfig) AND t.tgfoid = '"RI_FKey_check_ins"'::regproc
    LOOP
        EXECUTE format('ALTER TABLE %s DISABLE TRIGGER %I', on_insert.relation, on_insert.tgname);
    END LOOP;
END
$$;

-- Postgres marks every aggregate immutable, and would skip one that records if its result is not used.
UPDATE pg_proc p SET provolatile = 'v'
FROM pg_aggregate a JOIN pg_proc step ON step.oid = a.aggtransfn
WHERE a.aggfnoid = p.oid AND p.pronamespace = 'footfall'::regnamespace AND step.provolatile = 'v';

-- Postgres lets anyone call a new function. That is right only for the pure ones that are meant for users.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
        JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
        JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'footfall'
        WHERE n.nspname NOT IN ('footfall', 'pg_catalog') OR p.provolatile <> 'i'
    LOOP
        EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', routine);
    END LOOP;
END
$$;
