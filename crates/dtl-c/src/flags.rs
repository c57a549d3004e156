//! Sorts the compiler's `-f` and `-m` flags by whether the intermediate representation is still exact under them.
//!
//! In the lists `*` is any text, and `-fNAME` stands for `-fno-NAME` too.

/// These change only speed, size, messages, debugging, hardening or instrumentation.
const HARMLESS: &str = "-fpic -fPIC -fpie -fPIE -fplt -f*-sections -fvisibility* -fsemantic-interposition -ftls-*
    -f*lto* -fwhole-program -fuse-* -fplugin* -fpass-plugin* -f*omit-*frame-pointer -f*unwind-tables -f*exceptions
    -fstack-* -fcf-protection* -fharden* -fzero-* -ftrivial-auto-var-init* -fsanitize* -fanalyzer* -fprofile-*
    -f*coverage* -finstrument-* -fpatchable-* -fdiagnostics-* -f*color* -fansi-escape-codes -fmessage-length*
    -fmax-errors* -ferror-limit* -fshow-* -fdump-* -fopt-info* -fcallgraph-info* -ftime-* -fverbose-asm -fsyntax-only
    -f*-prefix-map* -f*debug* -fvar-tracking* -fdwarf* -frecord-* -frandom-seed* -fident -fpch-* -fpreprocessed
    -fdirectives-only -fworking-directory -fintegrated-* -faddrsig -f*inline* -f*unroll* -f*loop* -f*vectorize -ftree-*
    -fipa-* -falign-* -freorder-* -fsched* -fgcse* -fmerge-* -fsplit-* -fjump-tables -foptimize-* -fconserve-stack
    -ftoplevel-reorder -fkeep-* -fdelete-null-pointer-checks -fstrict-volatile-bitfields -fstrict-prototypes";
/// These change the meaning of C in a way that the dialect or the preprocessor follows, or only say what is accepted.
const FOLLOWED: &str = "-fsigned-char -funsigned-char -fsigned-bitfields -funsigned-bitfields -fshort-enums
    -fshort-wchar -fpack-struct -fpack-struct=* -fwrapv -ftrapv -fstrict-overflow -fstrict-aliasing -fgnu89-inline
    -fsingle-precision-constant -fcommon -fbuiltin* -ffreestanding -fhosted -ftrigraphs -fpermissive -fasm
    -fdollars-in-identifiers -fextended-identifiers -fmath-errno -ftrapping-math -ffp-contract=*";
/// These choose among instructions that compute the same.
const INSTRUCTION_SETS: &str = "-m64 -march=* -mtune=* -m*sse* -m*avx* -m*mmx -m*fma* -m*bmi* -m*popcnt -m*lzcnt -maes
    -mpclmul -msha -mcrc32 -mcx16 -m*red-zone -m*omit-leaf-frame-pointer -m32 -mcpu=* -mthumb* -marm -mfpu=*
    -mfloat-abi=* -m*-float -m*-endian -m*unaligned-access -mabi=aapcs* -mlong-calls -mmcu=* -mrelax -mcall-prologues";
/// These let the compiler give other answers about floating point than IEEE 754 does.
const INEXACT_FLOATS: &str = "-Ofast -ffast-math -f*-math* -f*signed-zeros -f*honor-* -fsignaling-nans -fapprox-func
    -fexcess-precision=* -ffloat-store -ffp-* -fcx-* -fdenormal-* -mfpmath=* -mdaz-ftz -mrecip* -mlong-double-* -mpc*";

/// The code that may mean something else to the compiler than it does to us.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approximated {
    Nothing,
    Floats,
    Everything,
}

/// A flag that we do not know may change anything.
pub fn approximated_by(flag: &str) -> Approximated {
    if [HARMLESS, FOLLOWED, INSTRUCTION_SETS].iter().any(|list| lists_flag(list, flag)) {
        Approximated::Nothing
    } else if lists_flag(INEXACT_FLOATS, flag) {
        Approximated::Floats
    } else if flag.starts_with("-f") || flag.starts_with("-m") {
        Approximated::Everything
    } else {
        Approximated::Nothing
    }
}

pub fn is_harmless_flag(flag: &str) -> bool {
    lists_flag(HARMLESS, flag)
}

/// Whether a flag matches one of the patterns of a list.
pub fn lists_flag(list: &str, flag: &str) -> bool {
    let positive = flag.replacen("-fno-", "-f", 1);
    list.split_whitespace().any(|pattern| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(&positive)))
}
