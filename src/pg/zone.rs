//! Postgres's own rules for time zones.

use std::{
    ffi::{CStr, CString},
    ptr::null_mut,
};

use footfall_core::{Error, time::Zone};
use pgrx::pg_sys;

use super::datum;

/// Postgres keeps a zone that it has loaded until the process ends.
#[derive(Clone, Copy)]
pub struct PgZone(*mut pg_sys::pg_tz);

impl PgZone {
    pub fn named(name: &str) -> Result<Self, Error> {
        // SAFETY: takes any C string, and gives null for one that it does not know.
        let zone = CString::new(name)
            .map_or(null_mut(), |name| unsafe { pg_sys::pg_tzset(name.as_ptr()) });
        let hint = "Install the zone's data on this server, or give the site another zone with alter_site.";
        let unknown = || Error::invalid(format!("this server has no time zone \"{name}\""), hint);
        (!zone.is_null()).then_some(Self(zone)).ok_or_else(unknown)
    }

    /// In its proper letter case.
    pub fn name(self) -> String {
        // SAFETY: the zone is loaded.
        unsafe { CStr::from_ptr(pg_sys::pg_get_timezone_name(self.0)) }
            .to_string_lossy()
            .into_owned()
    }
}

impl Zone for PgZone {
    fn offset_at(&self, instant: i64) -> i32 {
        let (mut offset, mut boundary, mut later_offset, mut summer, mut later_summer) =
            (0, 0, 0, 0, 0);
        // SAFETY: the zone is loaded, and the other pointers are to locals.
        unsafe {
            pg_sys::pg_next_dst_boundary(
                &raw const instant,
                &raw mut offset,
                &raw mut summer,
                &raw mut boundary,
                &raw mut later_offset,
                &raw mut later_summer,
                self.0,
            );
        }
        offset as i32
    }

    fn instant_of(&self, local: i64) -> i64 {
        let (mut fields, mut fraction) = (pg_sys::pg_tm::default(), 0);
        // SAFETY: as above.
        let west = unsafe {
            let (local, fields) = (datum::timestamp(local), &raw mut fields);
            pg_sys::timestamp2tm(
                local,
                null_mut(),
                fields,
                &raw mut fraction,
                null_mut(),
                null_mut(),
            );
            pg_sys::DetermineTimeZoneOffset(fields, self.0)
        };
        local + i64::from(west)
    }
}
