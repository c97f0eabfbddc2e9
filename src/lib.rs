//! The footfall extension: thin glue between Postgres and `footfall-core`.

pgrx::pg_module_magic!();
