//! The settings whose names begin with `footfall.`.

use std::{
    cell::Cell,
    ffi::{CStr, CString, c_char, c_void},
};

use footfall_core::classify::{self, Classifier};
use pgrx::{GucContext, GucFlags, GucRegistry, GucSetting, pg_guard, pg_sys};

pub static AUTO_UPKEEP: GucSetting<bool> = GucSetting::<bool>::new(true);
/// In seconds.
pub static FORGET_AFTER: GucSetting<i32> = GucSetting::<i32>::new(48 * 3600);
/// In kB.
pub static CACHE_SIZE: GucSetting<i32> = GucSetting::<i32>::new(64 * 1024);
static GEO_DATABASE: GucSetting<Option<CString>> = GucSetting::<Option<CString>>::new(None);
static TRUSTED_PROXIES: GucSetting<Option<CString>> =
    GucSetting::<Option<CString>>::new(Some(PRIVATE));

const PRIVATE: &CStr = c"private";

thread_local! {
    /// Whether a setting of the classifier has changed since it was last told.
    static CHANGED: Cell<bool> = const { Cell::new(true) };
}

pub fn init() {
    GucRegistry::define_bool_guc(
        c"footfall.auto_upkeep",
        c"Starts a background worker that folds hits.",
        c"When off, schedule footfall.maintain().",
        &AUTO_UPKEEP,
        GucContext::Suset,
        GucFlags::default(),
    );
    GucRegistry::define_int_guc(
        c"footfall.forget_after",
        c"How long a past day must have had no hits before its visitors' hashes are deleted.",
        c"A later hit for that day starts a new visitor, unless it has an id.",
        &FORGET_AFTER,
        0,
        i32::MAX,
        GucContext::Suset,
        GucFlags::UNIT_S,
    );
    GucRegistry::define_int_guc(
        c"footfall.cache_size",
        c"Memory in which a connection keeps the stored columns that it has read.",
        c"",
        &CACHE_SIZE,
        0,
        i32::MAX,
        GucContext::Suset,
        GucFlags::UNIT_KB,
    );
    // SAFETY: the hooks are guarded, and fit their settings' type.
    unsafe {
        GucRegistry::define_string_guc_with_hooks(
            c"footfall.geo_database",
            c"The .mmdb file that gives an address's country, region and city.",
            c"",
            &GEO_DATABASE,
            GucContext::Suset,
            GucFlags::default(),
            None,
            Some(note_change),
            None,
        );
        GucRegistry::define_string_guc_with_hooks(
            c"footfall.trusted_proxies",
            c"Networks whose addresses in a forwarding chain are proxies, separated by commas.",
            c"The word private stands for the loopback and private ranges.",
            &TRUSTED_PROXIES,
            GucContext::Suset,
            GucFlags::default(),
            Some(check_networks),
            Some(note_change),
            None,
        );
    }
}

fn networks(list: &CStr) -> String {
    classify::spell_out_proxies(&list.to_string_lossy())
}

#[pg_guard]
unsafe extern "C-unwind" fn check_networks(
    value: *mut *mut c_char,
    _extra: *mut *mut c_void,
    _source: pg_sys::GucSource::Type,
) -> bool {
    // SAFETY: Postgres gives the proposed text, and frees the detail after it has reported it.
    unsafe {
        let Err(error) = classify::parse_networks(&networks(CStr::from_ptr(*value))) else {
            return true;
        };
        let detail = CString::new(error.to_string()).unwrap_or_default();
        pg_sys::GUC_check_errdetail_string = pg_sys::pstrdup(detail.as_ptr());
    }
    false
}

#[pg_guard]
unsafe extern "C-unwind" fn note_change(_value: *const c_char, _extra: *mut c_void) {
    CHANGED.set(true);
}

pub fn configure(classifier: &mut Classifier) {
    if CHANGED.replace(false) {
        classifier.set_trusted_proxies(&networks(&TRUSTED_PROXIES.get().unwrap_or_default()));
        // A backend runs in the data directory, and Postgres clears this folder when it starts.
        classifier.share_geo_database_in("base/pgsql_tmp");
        classifier.set_geo_database(&GEO_DATABASE.get().unwrap_or_default().to_string_lossy());
    }
}
