//! What the compiler and its flags decide about the meaning of C.

use super::LoadError;
use super::text::macros::Macros;
use super::text::preprocess::{compiler, compiler_name};

/// What the compiler's predefined macros say of it and of the machine that it builds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub is_clang: bool,
    pub is_x86_64: bool,
    pub char_is_signed: bool,
}

impl Target {
    pub(super) fn new(macros: &Macros) -> Result<Self, LoadError> {
        let needs = [
            ("__SIZEOF_POINTER__", "8", "pointers must have 64 bits"),
            ("__SIZEOF_LONG__", "8", "`long` must have 64 bits"),
            ("__SIZEOF_INT__", "4", "`int` must have 32 bits"),
            ("__BYTE_ORDER__", "__ORDER_LITTLE_ENDIAN__", "bytes must be in little-endian order"),
        ];
        if let Some((.., reason)) = needs.iter().find(|(name, value, _)| macros.replacement(name) != Some(value)) {
            return Err(LoadError::Target { command: compiler_name(), reason: (*reason).to_owned() });
        }
        Ok(Self {
            is_clang: macros.contains("__clang__"),
            is_x86_64: macros.contains("__x86_64__"),
            char_is_signed: !macros.contains("__CHAR_UNSIGNED__"),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// Signed overflow is defined.
    pub wraps: bool,
    pub has_short_enums: bool,
    pub has_short_wchar: bool,
    pub has_gnu89_inline: bool,
    pub has_c23_keywords: bool,
    pub packs_records: bool,
    /// What `#pragma pack` starts as.
    pub pack: Option<u8>,
    /// A bit-field that does not say `signed` is unsigned.
    pub has_unsigned_bit_fields: bool,
}

impl Dialect {
    pub fn new(macros: &Macros, cflags: &[String]) -> Self {
        let command = compiler();
        let flags: Vec<_> =
            command.get_args().filter_map(|flag| flag.to_str()).chain(cflags.iter().map(String::as_str)).collect();
        // The last of `-fNAME` and `-fno-NAME` counts.
        let setting = |name: &str| {
            let mut options = flags.iter().rev().filter_map(|flag| flag.strip_prefix("-f"));
            options.find(|option| option.trim_start_matches("no-") == name).map(|option| option == name)
        };
        let number = |name| macros.replacement(name).and_then(|text| text.trim_end_matches('L').parse::<u32>().ok());
        let is_recent = number("__GNUC__") >= Some(13) || number("__clang_major__") >= Some(16);
        Self {
            has_c23_keywords: is_recent && number("__STDC_VERSION__") > Some(201710),
            wraps: setting("wrapv") == Some(true) || setting("strict-overflow") == Some(false),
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
