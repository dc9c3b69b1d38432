//! What every call goes through: its arguments are checked, and a failure or a panic becomes a status and a message.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The version of this interface. It rises whenever a program that was built for the last would no longer work.
pub const ECOTONE_VERSION: u32 = 1;

/// How a call ended. After any below 0, `ecotone_error` says why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum EcotoneStatus {
    /// It did what was asked.
    Ok = 0,
    /// A query found nothing. That is no failure.
    Nothing = 1,
    /// A pointer was null, a text was not UTF-8, or a number was out of range.
    BadArgument = -1,
    /// A file, a pipeline, an edit or a request was refused.
    Failed = -2,
    /// A fault in Ecotone or in a stage. The handle can still be freed.
    Panicked = -3,
}

pub(crate) struct Failure(EcotoneStatus, String);

pub(crate) type Outcome<T = EcotoneStatus> = Result<T, Failure>;

impl From<ecotone::Error> for Failure {
    fn from(error: ecotone::Error) -> Self {
        Self(EcotoneStatus::Failed, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The `ECOTONE_VERSION` of the library, which should be that of the header.
#[unsafe(no_mangle)]
pub extern "C" fn ecotone_version() -> u32 {
    ECOTONE_VERSION
}

/// Why this thread's last call failed, in UTF-8. It is never null, and lasts until its next failure.
#[unsafe(no_mangle)]
pub extern "C" fn ecotone_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(crate) fn guard(call: impl FnOnce() -> Outcome) -> EcotoneStatus {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let reason =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure(EcotoneStatus::Panicked, format!("a panic: {}", reason.unwrap_or("it gave no reason"))))
    });
    outcome.unwrap_or_else(|Failure(status, message)| {
        LAST_ERROR.try_with(|error| error.replace(c_text(&message))).ok();
        status
    })
}

/// A name may hold a zero, which would end it in C.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

pub(crate) fn bad<T>(message: impl ToString) -> Outcome<T> {
    Err(Failure(EcotoneStatus::BadArgument, message.to_string()))
}

fn present<T>(found: Option<T>, name: &str) -> Outcome<T> {
    found.map_or_else(|| bad(format!("`{name}` is null")), Ok)
}

pub(crate) unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    present(unsafe { pointer.as_ref() }, name)
}

pub(crate) unsafe fn borrow_mut<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut T> {
    present(unsafe { pointer.as_mut() }, name)
}

/// A place for an answer, which may not hold a valid value yet.
pub(crate) unsafe fn place<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut std::mem::MaybeUninit<T>> {
    unsafe { borrow_mut(pointer.cast(), name) }
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    let text = present((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    text.to_str().or_else(|_| bad(format!("`{name}` is not UTF-8")))
}

/// An empty list may be null.
pub(crate) unsafe fn list<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if count > isize::MAX as usize / size_of::<T>() => bad(format!("`{name}` cannot be {count} long")),
        _ => {
            present((!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) }), name)
        }
    }
}

pub(crate) fn spot(x: f64, y: f64) -> Outcome<[f64; 2]> {
    match [x, y].iter().all(|at| at.abs() <= ecotone::Request::FARTHEST) {
        true => Ok([x, y]),
        false => bad(format!("{x}, {y} is not within {} m of the origin", ecotone::Request::FARTHEST)),
    }
}

/// Makes a handle. It is null after a failure.
pub(crate) unsafe fn give<T>(
    handle: *mut *mut T,
    name: &str,
    make: impl FnOnce() -> Outcome<T>,
) -> EcotoneStatus {
    guard(|| {
        let handle = unsafe { place(handle, name) }?.write(std::ptr::null_mut());
        *handle = Box::into_raw(Box::new(make()?));
        Ok(EcotoneStatus::Ok)
    })
}

pub(crate) unsafe fn free<T>(handle: *mut T) {
    guard(|| {
        drop((!handle.is_null()).then(|| unsafe { Box::from_raw(handle) }));
        Ok(EcotoneStatus::Ok)
    });
}
