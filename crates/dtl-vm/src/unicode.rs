//! What the locale C.UTF-8 says of a character beyond ASCII. Its tables are too large for a model, so we ask the host.

use std::ffi::{c_int, c_uint};

use super::Stop;

type Question = unsafe extern "C" fn(c_uint) -> c_int;

macro_rules! questions {
    ($($name:ident)*) => {
        unsafe extern "C" { $(fn $name(character: c_uint) -> c_int;)* }
        const QUESTIONS: &[(&str, Question)] = &[$((stringify!($name), $name)),*];
    };
}

questions!(iswalnum iswalpha iswblank iswcntrl iswgraph iswlower iswprint iswpunct iswspace iswupper towlower towupper wcwidth);

/// The result of the C library's function of this name.
pub(super) fn ask(function: &[u8], character: u32) -> Result<i32, Stop> {
    thread_local! {
        // SAFETY: the name is a C string, and no locale is given to change.
        static LOCALE: libc::locale_t =
            unsafe { libc::newlocale(libc::LC_CTYPE_MASK, c"C.UTF-8".as_ptr(), std::ptr::null_mut()) };
    }
    let question = QUESTIONS.iter().find(|(name, _)| name.as_bytes() == function).map(|(_, own)| own);
    let locale = Some(LOCALE.with(|own| *own)).filter(|own| !own.is_null());
    let (question, locale) = question.zip(locale).ok_or(Stop::Rejected)?;
    // SAFETY: the locale is never freed, and only this thread uses it. Each question takes any number.
    unsafe {
        let before = libc::uselocale(locale);
        let answer = question(character);
        libc::uselocale(before);
        Ok(answer)
    }
}
