-- Each object of the extension, with all that defines it and no object ids.
SELECT pg_describe_object(classid, objid, 0), concat_ws(E'\n',
    (SELECT description FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0)),
    CASE classid
    WHEN 'pg_proc'::regclass THEN (
        SELECT concat_ws(E'\n', proacl, CASE prokind
            WHEN 'a' THEN (SELECT (to_jsonb(a) - 'aggtranstype')::text FROM pg_aggregate a
                WHERE aggfnoid = p.oid)
            ELSE pg_get_functiondef(p.oid) END)
        FROM pg_proc p WHERE p.oid = objid)
    WHEN 'pg_class'::regclass THEN (
        SELECT concat_ws(E'\n', relacl, reloptions, relpersistence, relrowsecurity,
            pg_get_viewdef(c.oid), extcondition[array_position(extconfig, c.oid)],
            ARRAY(SELECT (attname, format_type(atttypid, atttypmod), attnotnull, attstorage,
                    attidentity, attacl, pg_get_expr(adbin, adrelid), col_description(c.oid, attnum))
                FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
                WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
            ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = c.oid
                UNION SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid
                UNION SELECT pg_get_triggerdef(oid) FROM pg_trigger
                    WHERE tgrelid = c.oid AND NOT tgisinternal
                UNION SELECT pg_get_expr(polqual, polrelid) FROM pg_policy WHERE polrelid = c.oid
                ORDER BY 1))
        FROM pg_class c WHERE c.oid = objid)
    WHEN 'pg_type'::regclass THEN (
        SELECT (typinput, typoutput, typreceive, typsend, typstorage, typacl,
            ARRAY(SELECT (attname, format_type(atttypid, atttypmod)) FROM pg_attribute
                WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum))::text
        FROM pg_type WHERE oid = objid)
    WHEN 'pg_namespace'::regclass THEN (SELECT nspacl::text FROM pg_namespace WHERE oid = objid)
    END)
FROM pg_extension e JOIN pg_depend member ON refobjid = e.oid AND deptype = 'e'
WHERE extname = 'footfall'
    -- Newer versions also list the types that come with a table or another type.
    AND NOT EXISTS (SELECT FROM pg_depend owner
        WHERE (owner.classid, owner.objid, owner.deptype) = (member.classid, member.objid, 'i'))
