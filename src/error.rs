//! Errors in Postgres's manner, with no backtrace for the client and no statement for the log:
//! a statement that calls footfall may well hold an address.

use std::{ffi::c_void, ptr::null_mut};

use footfall_core::Error;
use pgrx::{pg_sys::panic::ErrorReport, prelude::*};

use crate::pg::call::Call;

pub fn raise(error: Error) -> ! {
    let (code, hint) = match &error {
        Error::Invalid { hint, .. } => (PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE, &**hint),
        Error::Corrupt(_) => (
            PgSqlErrorCode::ERRCODE_DATA_CORRUPTED,
            "Restore the tables of schema footfall_store from a backup.",
        ),
        Error::NoDetail(_) => (
            PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE,
            "That day's detail has expired under the site's keep_detail. Start the range later, or drop the filters.",
        ),
    };
    raise_as(code, &error.to_string(), hint)
}

pub fn raise_as(code: PgSqlErrorCode, message: &str, hint: &str) -> ! {
    let [message, hint] = [message, hint].map(|text| text.replace('\0', ""));
    ErrorReport::new(code, message, "footfall").set_hint(hint).report(PgLogLevel::ERROR);
    unreachable!("an error does not return")
}

/// For checks in SQL. Unlike `RAISE`, it shows the caller no stack of inner statements.
#[pg_extern(sql = false)]
fn refuse(fcinfo: pg_sys::FunctionCallInfo) {
    let call = Call(fcinfo);
    raise(Error::invalid(call.word(0), call.word(1)))
}

/// Every error inside this library, Postgres's own too, unwinds as a panic and is then reported
/// by pgrx. This hook takes the place of pgrx's, which adds a backtrace under `RUST_BACKTRACE`.
pub fn init() {
    unsafe extern "C-unwind" fn hide(_: *mut c_void) {
        // SAFETY: called only while a message is being made.
        unsafe {
            pg_sys::errhidestmt(true);
            pg_sys::errhidecontext(true);
        }
    }
    static mut HIDE: pg_sys::ErrorContextCallback = pg_sys::ErrorContextCallback {
        previous: null_mut(),
        callback: Some(hide),
        arg: null_mut(),
    };
    // SAFETY: a backend has one thread, and whoever catches the error puts their own stack back.
    std::panic::set_hook(Box::new(|_| unsafe { pg_sys::error_context_stack = &raw mut HIDE }));
}

pub trait OrRaise<T> {
    fn or_raise(self) -> T;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> T {
        self.unwrap_or_else(|error| raise(error))
    }
}
