//! What the compiler and its flags decide about the meaning of C.

use dtl_ir::DataLayout;

use super::flags::{Approximated, approximated_by};
use super::text::macros::Macros;
use super::{LoadError, LoadOptions, Toolchain};

/// What the compiler's predefined macros say of it and of the machine that it builds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub is_clang: bool,
    pub processor: Processor,
    /// It has no operating system.
    pub is_bare: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X86_64,
    X86,
    Aarch64,
    /// A Cortex-M of architecture 6 or 7.
    CortexM {
        has_double_unit: bool,
    },
    /// Any other 32-bit ARM.
    Arm,
    PowerPc,
    RiscV64,
    /// `is_large` if a return address has three bytes.
    Avr {
        is_large: bool,
    },
    Other,
}

impl Target {
    pub(super) fn new(macros: &Macros) -> Self {
        let has = |name| macros.contains(name);
        let is_narrow = macros.replacement("__SIZEOF_POINTER__") != Some("8");
        let processor = match () {
            _ if has("__x86_64__") && !is_narrow => Processor::X86_64,
            _ if has("__i386__") => Processor::X86,
            _ if has("__aarch64__") && !is_narrow && !has("__AARCH64EB__") => Processor::Aarch64,
            _ if has("__ARM_ARCH_6M__") || has("__ARM_ARCH_7M__") || has("__ARM_ARCH_7EM__") => {
                // Only the M7 has the fifth version of the floating-point unit, which brings these instructions.
                let has_double_unit =
                    has("__ARM_FEATURE_NUMERIC_MAXMIN") || matches!(macros.replacement("__ARM_FP"), Some("12" | "14"));
                Processor::CortexM { has_double_unit }
            }
            _ if has("__arm__") => Processor::Arm,
            _ if has("__powerpc__") && is_narrow => Processor::PowerPc,
            _ if has("__riscv") && !is_narrow => Processor::RiscV64,
            _ if has("__AVR__") => Processor::Avr { is_large: has("__AVR_3_BYTE_PC__") },
            _ => Processor::Other,
        };
        // Flags such as `-undef` hide that it is Linux.
        let is_bare = !has("__linux__") && !matches!(processor, Processor::X86_64 | Processor::X86);
        Self { is_clang: has("__clang__"), processor, is_bare }
    }

    /// Asks the compiler, with no source.
    pub fn of(toolchain: &Toolchain) -> Option<Self> {
        let output = toolchain.compiler().args(["-E", "-dM", "-x", "c", "/dev/null"]).output().ok()?;
        let mut macros = Macros::default();
        String::from_utf8_lossy(&output.stdout).lines().for_each(|line| macros.apply(line));
        output.status.success().then(|| Self::new(&macros))
    }

    /// Whether it is the kind of machine that DTL itself runs on.
    pub fn is_host(self) -> bool {
        let own = match self.processor {
            Processor::X86_64 => "x86_64",
            Processor::Aarch64 => "aarch64",
            Processor::RiscV64 => "riscv64",
            _ => "",
        };
        own == std::env::consts::ARCH && !self.is_bare
    }

    pub fn is_avr(self) -> bool {
        matches!(self.processor, Processor::Avr { .. })
    }

    /// gcc evaluates the arguments of a call in the order in which it would push them.
    pub(super) fn takes_last_argument_first(self) -> bool {
        !self.is_clang && (self.is_avr() || matches!(self.processor, Processor::X86_64 | Processor::X86))
    }
}

/// The layout that the predefined macros describe, if the interpreter can follow it.
pub(super) fn data_layout(macros: &Macros, toolchain: &Toolchain) -> Result<DataLayout, LoadError> {
    let bytes = |name| macros.replacement(name).and_then(|text| text.parse().ok()).unwrap_or(0u8);
    let (Target { processor, .. }, pointer_bytes) = (Target::new(macros), bytes("__SIZEOF_POINTER__"));
    let layout = DataLayout {
        short_bytes: bytes("__SIZEOF_SHORT__"),
        int_bytes: bytes("__SIZEOF_INT__"),
        long_bytes: bytes("__SIZEOF_LONG__"),
        long_long_bytes: bytes("__SIZEOF_LONG_LONG__"),
        pointer_bytes,
        double_bytes: bytes("__SIZEOF_DOUBLE__"),
        long_double_bytes: bytes("__SIZEOF_LONG_DOUBLE__"),
        argument_list_bytes: match processor {
            Processor::X86_64 => 24,
            Processor::Aarch64 => 32,
            Processor::PowerPc => 12,
            _ => pointer_bytes,
        },
        // The macro is about vectors there.
        largest_alignment: if processor == Processor::X86 { 4 } else { bytes("__BIGGEST_ALIGNMENT__").clamp(1, 16) },
        char_is_signed: !macros.contains("__CHAR_UNSIGNED__"),
        is_big_endian: macros.replacement("__BYTE_ORDER__") == Some("__ORDER_BIG_ENDIAN__"),
    };
    let needs = [
        (bytes("__CHAR_BIT__") == 8, "a byte must have 8 bits"),
        (matches!(layout.pointer_bytes, 2 | 4 | 8), "pointers must have 16, 32 or 64 bits"),
        (matches!(layout.int_bytes, 2 | 4), "`int` must have 16 or 32 bits"),
        (layout.long_long_bytes == 8, "`long long` must have 64 bits"),
        (matches!(layout.double_bytes, 4 | 8), "`double` must have 32 or 64 bits"),
        (!layout.is_big_endian || layout.has_narrow_pointers(), "a 64-bit target must be little-endian"),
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
    /// The size of a `wchar_t`, and whether it is signed.
    pub wide_character: (u8, bool),
    /// A `char32_t` is an `unsigned long`.
    pub has_long_char32: bool,
    /// What `aligned` means without a number.
    pub biggest_alignment: u64,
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
        // The x87 keeps more digits than a type has.
        let is_fast = is_fast || number("__FLT_EVAL_METHOD__") == Some(2);
        let by_macros = if is_fast { Approximated::Floats } else { Approximated::Nothing };
        Self {
            approximated: flags.iter().map(|flag| approximated_by(flag)).fold(by_macros, Ord::max),
            glibc: number("__GLIBC_MINOR__"),
            reads_binary: number("__GLIBC_USE_C23_STRTOL").or(number("__GLIBC_USE_C2X_STRTOL")) == Some(1),
            has_c23_keywords: is_recent && number("__STDC_VERSION__") > Some(201710),
            wraps: setting("wrapv") == Some(true) || setting("strict-overflow") == Some(false),
            // clang takes the flag, and ignores it for C.
            has_float_constants: !macros.contains("__clang__") && setting("single-precision-constant") == Some(true),
            has_short_enums: setting("short-enums").unwrap_or(number("__ARM_SIZEOF_MINIMAL_ENUM") == Some(1)),
            wide_character: (
                number("__SIZEOF_WCHAR_T__").unwrap_or(4) as u8,
                !macros.replacement("__WCHAR_TYPE__").is_some_and(|name| name.contains("unsigned")),
            ),
            has_long_char32: macros.replacement("__CHAR32_TYPE__").is_some_and(|name| name.contains("long")),
            biggest_alignment: number("__BIGGEST_ALIGNMENT__").map_or(16, |bytes| bytes.min(16).into()),
            has_gnu89_inline: macros.contains("__GNUC_GNU_INLINE__"),
            packs_records: setting("pack-struct") == Some(true),
            pack: flags.iter().rev().find_map(|flag| flag.strip_prefix("-fpack-struct=")?.parse().ok()),
            has_unsigned_bit_fields: !macros.contains("__clang__")
                && (setting("unsigned-bitfields") == Some(true) || setting("signed-bitfields") == Some(false)),
        }
    }
}
