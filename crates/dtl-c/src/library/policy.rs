//! Decides whether a function that the user's code does not define is called for real or stubbed.
//!
//! Tests run on inputs that nobody chose, so a function is real only if it is listed here as harmless: it stays inside
//! the process and gives the same answer on every run.

use dtl_ir::{CallPolicy, Function, Origin};

pub fn call_policy(function: &Function) -> CallPolicy {
    if matches!(function.origin, Origin::Undefined | Origin::Model) {
        policy_if_undefined(function)
    } else {
        CallPolicy::Defined
    }
}

/// Whether a compiler may know the name, and put its own code in place of a call.
pub fn may_be_built_in(function: &Function) -> bool {
    policy_of_name(&function.name) != CallPolicy::Stub
}

fn policy_if_undefined(function: &Function) -> CallPolicy {
    let is_the_librarys = function.declared_in_system_header || function.is_implicit;
    if !is_the_librarys && lists(OFTEN_REUSED, &function.name) {
        return CallPolicy::Stub;
    }
    policy_of_name(&function.name)
}

pub(super) fn policy_of_name(name: &str) -> CallPolicy {
    let plain = name.strip_prefix("__builtin_").unwrap_or(name);
    if lists(ALLOCATORS, plain) {
        CallPolicy::Allocator
    } else if let Some(&(_, stream)) = PRINTERS.iter().find(|(names, _)| lists(names, plain)) {
        CallPolicy::Print { stream }
    } else if COMPILER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || lists(BUILT_IN, name)
        || lists(MODELLED, name)
        || is_mathematical(name)
    {
        CallPolicy::Harmless
    } else {
        CallPolicy::Stub
    }
}

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

fn is_mathematical(name: &str) -> bool {
    lists(MATHEMATICAL, name) || name.strip_suffix(['f', 'l']).is_some_and(|stem| lists(MATHEMATICAL, stem))
}

const COMPILER_PREFIXES: [&str; 4] = ["__dtl_", "__builtin_", "__sync_", "__atomic_"];

/// Names that programs give to functions of their own. They mean the library's only if its header declares them.
const OFTEN_REUSED: &str = "log logf logb index div gamma remainder finite drem nan j0 j1 jn y0 y1 yn swab conj error
    error_at_line";

/// glibc has these from version 2.38 on. Before that they come from a library that the tests may not link.
const RECENT: &str = "strlcpy strlcat wcslcpy wcslcat";

/// Whether a function has a model although this C library lacks it. `glibc` is the minor version, if it is glibc.
pub fn is_lacking(function: &Function, glibc: Option<u32>) -> bool {
    lists(RECENT, &function.name) && (!function.declared_in_system_header || glibc.is_some_and(|minor| minor < 38))
}

pub(super) const ALLOCATORS: &str = "malloc calloc realloc free reallocarray aligned_alloc memalign posix_memalign
    strdup strndup wcsdup asprintf vasprintf __asprintf_chk __vasprintf_chk";

pub(super) const PRINTERS: [(&str, Option<usize>); 4] = [
    ("printf vprintf puts putchar putchar_unlocked perror __printf_chk __vprintf_chk", None),
    ("fprintf vfprintf fflush fflush_unlocked __fprintf_chk __vfprintf_chk", Some(0)),
    ("fputs fputc putc fputs_unlocked fputc_unlocked putc_unlocked", Some(1)),
    ("fwrite fwrite_unlocked", Some(3)),
];

/// Harmless functions that cannot be written in C, or are too hot to be: the interpreter's own business.
const BUILT_IN: &str = "memcpy memmove memset memcmp strlen strcmp strncmp alloca
    exit _exit abort __assert_fail __assert_func __stack_chk_fail
    setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk";

/// Each also has forms that end in `f` and `l`.
const MATHEMATICAL: &str = "acos asin atan atan2 cos sin tan acosh asinh atanh cosh sinh tanh sincos
    exp exp2 exp10 expm1 log log2 log10 log1p logb ilogb pow sqrt cbrt hypot erf erfc lgamma tgamma gamma
    frexp ldexp modf scalb scalbn scalbln significand fabs copysign nan nextafter nexttoward
    ceil floor trunc round roundeven lround llround rint lrint llrint nearbyint
    fmod remainder remquo drem fdim fmax fmin fma j0 j1 jn y0 y1 yn
    finite isinf isnan __finite __isinf __isnan __signbit __fpclassify __issignaling
    cabs carg cimag creal conj cproj cexp clog cpow csqrt csin ccos ctan casin cacos catan
    csinh ccosh ctanh casinh cacosh catanh";

/// Harmless functions that have a model in `models/`.
pub(super) const MODELLED: &str = "__errno_location __errno _Exit quick_exit __assert __assert_perror_fail error error_at_line
    __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __ctype_get_mb_cur_max localeconv
    isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit
    isascii toascii tolower toupper
    strcpy stpcpy strncpy stpncpy strcat strncat strnlen strcoll strxfrm strlcpy strlcat
    mempcpy memccpy bcopy bzero explicit_bzero bcmp swab
    strchr strchrnul strrchr index rindex memchr memrchr rawmemchr strstr strcasestr memmem
    strspn strcspn strpbrk strtok strtok_r strsep strcasecmp strncasecmp strverscmp strerror
    wcslen wcsnlen wcscpy wcsncpy wcscat wcsncat wcscmp wcsncmp wcschr wcsrchr wcsstr wcsspn wcscspn wcspbrk
    wmemcpy wmemmove wmemset wmemcmp wmemchr wmempcpy wcpcpy wcpncpy wcslcpy wcslcat wcscoll wcscasecmp wcsncasecmp wcstok
    wcstol wcstoll wcstoul wcstoull wcstoimax wcstoumax wcstod wcstof wcstold
    iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph iswlower iswprint iswpunct iswspace iswupper iswxdigit
    towlower towupper wcwidth btowc wctob mbsinit mbrtowc mbrlen mbtowc mblen wcrtomb wctomb mbstowcs wcstombs
    strtol strtoll strtoul strtoull strtoimax strtoumax atoi atol atoll strtod strtof strtold atof
    sscanf vsscanf sprintf snprintf vsprintf vsnprintf
    qsort qsort_r bsearch abs labs llabs imaxabs div ldiv lldiv imaxdiv rand_r getopt getopt_long
    ffs ffsl ffsll htons htonl ntohs ntohl difftime gmtime gmtime_r timegm
    __memcpy_chk __memmove_chk __mempcpy_chk __memset_chk __explicit_bzero_chk
    __strcpy_chk __stpcpy_chk __strncpy_chk __stpncpy_chk __strcat_chk __strncat_chk
    __sprintf_chk __snprintf_chk __vsprintf_chk __vsnprintf_chk __fdelt_chk";

#[cfg(test)]
mod tests {
    use super::*;
    use dtl_ir::{Span, TypeId};

    fn declared(name: &str, declared_in_system_header: bool) -> CallPolicy {
        call_policy(&Function {
            name: name.to_owned(),
            symbol: None,
            ty: TypeId::default(),
            parameter_names: Vec::new(),
            parameter_lengths: Vec::new(),
            origin: Origin::Undefined,
            policy: CallPolicy::Defined,
            is_static: false,
            is_inline_only: false,
            is_gnu_inline: false,
            never_returns: false,
            attributes: Default::default(),
            declared_in_system_header,
            is_implicit: false,
            address_taken: false,
            span: Span::default(),
            extent: Span::default(),
            body: None,
        })
    }

    #[test]
    fn what_reaches_outside_or_varies_is_a_stub() {
        for name in ["unlink", "system", "fopen", "socket", "write", "time", "rand", "getenv", "fork", "i2c_read"] {
            assert_eq!(declared(name, true), CallPolicy::Stub, "{name}");
        }
    }

    #[test]
    fn harmless_functions_are_real_whoever_declares_them() {
        for name in ["strlen", "strtol", "sqrtf", "fabsl", "erf", "modff", "__builtin_clz", "exit"] {
            assert_eq!(declared(name, false), CallPolicy::Harmless, "{name}");
        }
        assert_eq!(declared("strdup", false), CallPolicy::Allocator);
        assert_eq!(declared("__builtin_malloc", false), CallPolicy::Allocator);
    }

    #[test]
    fn a_printer_names_its_stream() {
        assert_eq!(declared("puts", true), CallPolicy::Print { stream: None });
        assert_eq!(declared("fprintf", true), CallPolicy::Print { stream: Some(0) });
        assert_eq!(declared("fputc", true), CallPolicy::Print { stream: Some(1) });
        assert_eq!(declared("fwrite", true), CallPolicy::Print { stream: Some(3) });
    }

    #[test]
    fn a_programs_own_log_is_not_the_logarithm() {
        assert_eq!(declared("log", false), CallPolicy::Stub);
        assert_eq!(declared("log", true), CallPolicy::Harmless);
    }
}
