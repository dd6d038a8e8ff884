//! The C library: pointers in and out of [`Service`]. `include/lexmap.h` documents each call.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null_mut, slice_from_raw_parts_mut};

use lexmap::{ErrorKind, Service};
use serde_json::{Value, json};

/// The `error` of an answer.
type Failure = Value;

const HEAD: usize = size_of::<usize>();

fn invalid(message: &str) -> Failure {
    json!({"kind": ErrorKind::InvalidInput.name(), "message": message})
}

/// A panic would be a bug of the library's, which must still not end the caller's process.
fn guarded<T>(call: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    let bug = |_| json!({"kind": "internal", "message": "lexmap has a bug; please report it"});
    catch_unwind(AssertUnwindSafe(call)).map_err(bug)?
}

/// The text's size stands before it, since a caller's parser may write zeros into it.
fn to_c(json: String) -> *mut c_char {
    let size = HEAD + json.len() + 1;
    let bytes = [&size.to_ne_bytes(), json.as_bytes(), b"\0"].concat();
    Box::into_raw(bytes.into_boxed_slice())
        .cast::<c_char>()
        .wrapping_add(HEAD)
}

/// # Safety
/// `text` is null, or ends with a zero and outlives the result.
unsafe fn from_c<'a>(text: *const c_char, name: &str) -> Result<&'a str, Failure> {
    if text.is_null() {
        return Err(invalid(&format!("`{name}` is NULL")));
    }
    // SAFETY: it is not null, and the caller promises the rest.
    let text = unsafe { CStr::from_ptr(text) }.to_str();
    text.map_err(|_| invalid(&format!("`{name}` is not UTF-8")))
}

/// # Safety
/// Each text is null or ends with a zero, and `error_json` is null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lexmap_open(
    path: *const c_char,
    options_json: *const c_char,
    error_json: *mut *mut c_char,
) -> Option<Box<Service>> {
    let options_json = if options_json.is_null() {
        c"{}".as_ptr()
    } else {
        options_json
    };
    let opened = guarded(|| {
        // SAFETY: the caller's promise.
        let (path, options) =
            unsafe { (from_c(path, "path")?, from_c(options_json, "options_json")?) };
        Service::open(path, options).map_err(|error| json!(error))
    });
    if !error_json.is_null() {
        let error = opened
            .as_ref()
            .err()
            .map(|error| json!({"error": error}).to_string());
        // SAFETY: it is not null, so the caller promises that it is writable.
        unsafe { error_json.write(error.map_or(null_mut(), to_c)) };
    }
    opened.ok().map(Box::new)
}

/// # Safety
/// `json` is null, or has `length` readable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lexmap_request(
    index: Option<&Service>,
    json: *const c_char,
    length: usize,
) -> *mut c_char {
    let answer = guarded(|| {
        let service = index.ok_or_else(|| invalid("`index` is NULL"))?;
        if json.is_null() {
            return Err(invalid("`json` is NULL"));
        }
        // Such as the -1 that other libraries take for "up to the zero".
        if isize::try_from(length).is_err() {
            return Err(invalid("`length` is negative"));
        }
        // SAFETY: it is not null, and the caller promises the rest.
        Ok(service.answer(unsafe { std::slice::from_raw_parts(json.cast::<u8>(), length) }))
    });
    to_c(answer.unwrap_or_else(|error| json!({"id": null, "error": error}).to_string()))
}

/// # Safety
/// `id_json` is null or ends with a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lexmap_cancel(index: Option<&Service>, id_json: *const c_char) -> usize {
    let cancelled = guarded(|| {
        // SAFETY: the caller's promise.
        let id = unsafe { from_c(id_json, "id_json") }?;
        Ok(index.map_or(0, |service| service.cancel(id)))
    });
    cancelled.unwrap_or(0)
}

/// # Safety
/// `json` is null, or came from this library and has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lexmap_free(json: *mut c_char) {
    if !json.is_null() {
        // SAFETY: `to_c` made it, as the caller promises.
        unsafe {
            let start = json.sub(HEAD).cast::<u8>();
            let size = start.cast::<usize>().read_unaligned();
            drop(Box::from_raw(slice_from_raw_parts_mut(start, size)));
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn lexmap_close(index: Option<Box<Service>>) {
    // There is nobody left to tell of a failure, and every commit is already durable.
    drop(catch_unwind(AssertUnwindSafe(|| drop(index))));
}

#[unsafe(no_mangle)]
pub extern "C" fn lexmap_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
