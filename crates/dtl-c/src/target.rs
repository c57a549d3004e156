//! What the compiler and its flags decide about the meaning of C.

use dtl_ir::DataLayout;

use super::flags::{Approximated, approximated_by};
use super::text::macros::Macros;
use super::{LoadError, LoadOptions, Toolchain};

/// What the compiler's predefined macros say of it and of the machine that it builds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub is_clang: bool,
    pub is_x86_64: bool,
}

impl Target {
    pub(super) fn new(macros: &Macros) -> Self {
        Self { is_clang: macros.contains("__clang__"), is_x86_64: macros.contains("__x86_64__") }
    }
}

/// The layout that the predefined macros describe, if the interpreter and the runtime can follow it.
pub(super) fn data_layout(macros: &Macros, toolchain: &Toolchain) -> Result<DataLayout, LoadError> {
    let bytes = |name| macros.replacement(name).and_then(|text| text.parse().ok()).unwrap_or(0);
    let layout = DataLayout {
        short_bytes: bytes("__SIZEOF_SHORT__"),
        int_bytes: bytes("__SIZEOF_INT__"),
        long_bytes: bytes("__SIZEOF_LONG__"),
        long_long_bytes: bytes("__SIZEOF_LONG_LONG__"),
        pointer_bytes: bytes("__SIZEOF_POINTER__"),
        long_double_bytes: bytes("__SIZEOF_LONG_DOUBLE__"),
        char_is_signed: !macros.contains("__CHAR_UNSIGNED__"),
    };
    let supported = DataLayout::default();
    let is_little_endian = macros.replacement("__BYTE_ORDER__") == Some("__ORDER_LITTLE_ENDIAN__");
    let needs = [
        (layout.pointer_bytes == supported.pointer_bytes, "pointers must have 64 bits"),
        (layout.long_bytes == supported.long_bytes, "`long` must have 64 bits"),
        (layout.int_bytes == supported.int_bytes, "`int` must have 32 bits"),
        (is_little_endian, "bytes must be in little-endian order"),
    ];
    match needs.into_iter().find(|(holds, _)| !holds) {
        Some((_, reason)) => Err(LoadError::Target { command: toolchain.name().to_owned(), reason: reason.to_owned() }),
        None => Ok(layout),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// Signed overflow is defined.
    pub wraps: bool,
    pub has_short_enums: bool,
    pub has_short_wchar: bool,
    /// A floating constant with no suffix is a `float`.
    pub has_float_constants: bool,
    pub has_gnu89_inline: bool,
    pub has_c23_keywords: bool,
    pub packs_records: bool,
    /// What `#pragma pack` starts as.
    pub pack: Option<u8>,
    /// A bit-field that does not say `signed` is unsigned.
    pub has_unsigned_bit_fields: bool,
    pub approximated: Approximated,
    /// The minor version, if the C library is glibc.
    pub glibc: Option<u32>,
    /// `strtol` and `scanf` take the prefix `0b`, as in C23.
    pub reads_binary: bool,
}

impl Dialect {
    pub fn new(macros: &Macros, options: &LoadOptions) -> Self {
        let flags: Vec<_> = options.toolchain.arguments().iter().chain(&options.cflags).map(String::as_str).collect();
        // The last of `-fNAME` and `-fno-NAME` counts.
        let setting = |name: &str| {
            let mut options = flags.iter().rev().filter_map(|flag| flag.strip_prefix("-f"));
            options.find(|option| option.trim_start_matches("no-") == name).map(|option| option == name)
        };
        let number = |name| macros.replacement(name).and_then(|text| text.trim_end_matches('L').parse::<u32>().ok());
        let is_recent = number("__GNUC__") >= Some(13) || number("__clang_major__") >= Some(16);
        // A wrapper around the compiler may add flags that show only in the macros.
        let is_fast = macros.contains("__FAST_MATH__") || number("__FINITE_MATH_ONLY__") == Some(1);
        let by_macros = if is_fast { Approximated::Floats } else { Approximated::Nothing };
        Self {
            approximated: flags.iter().map(|flag| approximated_by(flag)).fold(by_macros, Ord::max),
            glibc: number("__GLIBC_MINOR__"),
            reads_binary: number("__GLIBC_USE_C23_STRTOL").or(number("__GLIBC_USE_C2X_STRTOL")) == Some(1),
            has_c23_keywords: is_recent && number("__STDC_VERSION__") > Some(201710),
            wraps: setting("wrapv") == Some(true) || setting("strict-overflow") == Some(false),
            // clang takes the flag, and ignores it for C.
            has_float_constants: !macros.contains("__clang__") && setting("single-precision-constant") == Some(true),
            has_short_enums: setting("short-enums") == Some(true),
            has_short_wchar: macros.replacement("__SIZEOF_WCHAR_T__") == Some("2"),
            has_gnu89_inline: macros.contains("__GNUC_GNU_INLINE__"),
            packs_records: setting("pack-struct") == Some(true),
            pack: flags.iter().rev().find_map(|flag| flag.strip_prefix("-fpack-struct=")?.parse().ok()),
            has_unsigned_bit_fields: !macros.contains("__clang__")
                && (setting("unsigned-bitfields") == Some(true) || setting("signed-bitfields") == Some(false)),
        }
    }
}
