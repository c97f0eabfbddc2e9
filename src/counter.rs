//! The SQL type `footfall.counter`: a varlena that holds `Counter::to_bytes`.

use std::ffi::{CStr, CString};

use footfall_core::counter::Counter;
use pgrx::{Internal, prelude::*};

use crate::{error::OrRaise, pg::call::Call};

fn decode(bytes: &[u8]) -> Counter {
    Counter::from_bytes(bytes).or_raise()
}

#[pg_extern(sql = false)]
fn counter_in(text: &CStr) -> Vec<u8> {
    Counter::from_text(&text.to_string_lossy()).or_raise().to_bytes()
}

#[pg_extern(sql = false)]
fn counter_out(counter: &[u8]) -> CString {
    CString::new(decode(counter).to_json().to_string()).expect("JSON holds no NUL")
}

#[pg_extern(sql = false)]
fn counter_receive(message: Internal) -> Vec<u8> {
    // SAFETY: Postgres gives a receive function a StringInfo, and bytearecv returns a bytea.
    let bytes =
        unsafe { pgrx::direct_function_call::<&[u8]>(pg_sys::bytearecv, &[message.unwrap()]) };
    // Encoding anew keeps equal counters equal in bytes, whatever the client sent.
    decode(bytes.unwrap_or_default()).to_bytes()
}

#[pg_extern(sql = false)]
fn counter_add(left: &[u8], right: &[u8]) -> Vec<u8> {
    let mut sum = decode(left);
    sum.merge(&decode(right)).or_raise();
    sum.to_bytes()
}

#[pg_extern(sql = false)]
fn count_at(
    counter: Option<&[u8]>,
    month: Option<i32>,
    day: Option<i32>,
    hour: Option<i32>,
) -> Option<i64> {
    Some(decode(counter?).count_at(month, day, hour).or_raise().cast_signed())
}

#[pg_extern(sql = false)]
fn counter_sum_step(
    state: Internal,
    counter: Option<&[u8]>,
    fcinfo: pg_sys::FunctionCallInfo,
) -> Internal {
    let Some(counter) = counter else { return state };
    // SAFETY: this aggregate's state is a Counter.
    let sum: &mut Counter = unsafe { Call(fcinfo).state() };
    sum.merge(&decode(counter)).or_raise();
    Some(pg_sys::Datum::from(std::ptr::from_mut(sum))).into()
}

#[pg_extern(sql = false)]
fn counter_sum_result(state: Internal) -> Option<Vec<u8>> {
    // SAFETY: this aggregate's state is a Counter.
    unsafe { state.get::<Counter>() }.map(Counter::to_bytes)
}
