//! Sorts attributes, in either spelling, into those that we follow, those that change nothing, and the rest.

use std::ops::Range;

use crate::text::token::{Kind, Token, after_group, text_at};

/// The checker gives these their meaning.
const FOLLOWED: &str =
    "alias alignas aligned always_inline cleanup constructor dtl_exact_width gnu_inline mode noreturn
    packed scalar_storage_order section transparent_union vector_size weak";
/// The ones among them that mean the same on a type as on a declaration.
const FOLLOWED_ON_TYPES: &str = "mode vector_size";

/// These change no result of a defined program while a test runs. They ask for warnings, make promises to the
/// optimiser, or choose how code is called, placed and instrumented.
const HARMLESS: &str = "access alloc_align alloc_size analyzer_noreturn annotate artificial assume assume_aligned
    availability bitwise bounded btf_decl_tag btf_type_tag callback cdecl cf_check cold common const convergent
    counted_by deprecated designated_init destructor diagnose_if disable_sanitizer_instrumentation dllexport dllimport
    enum_extensibility error expected_throw externally_visible fallthrough fastcall fd_arg fd_arg_read fd_arg_write
    flag_enum flatten force force_align_arg_pointer format format_arg function_return gcc_struct hot indirect_branch
    indirect_return internal_linkage interrupt leaf likely long_call malloc may_alias maybe_unused min_vector_width
    minsize ms_abi musttail no_address_safety_analysis no_builtin no_caller_saved_registers no_icf
    no_instrument_function no_profile_instrument_function no_reorder no_sanitize no_sanitize_address
    no_sanitize_coverage no_sanitize_memory no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_limit
    no_stack_protector no_thread_safety_analysis nocf_check noclone nocommon nodebug noderef nodiscard noduplicate
    noescape noinline noipa nomerge nonnull nonnull_if_nonzero nonstring noplt not_tail_called nothrow
    null_terminated_string_arg optnone ownership_holds ownership_returns ownership_takes patchable_function_entry pcs
    preserve_all preserve_most progmem pure regparm reproducible retain returns_nonnull sentinel short_call simd
    stack_protect stdcall strict_flex_array suppress symver sysv_abi tainted_args target target_clones tls_model
    unavailable uninitialized unlikely unsequenced unused used visibility warn_if_not_aligned warn_unused
    warn_unused_result warning zero_call_used_regs";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Followed,
    Harmless,
    /// It may change what the program does, in a way that we do not model.
    Ignored,
}

pub struct Attribute<'a> {
    /// Its name as it is written, with any namespace.
    pub token: Token,
    /// Its name without a namespace or underscores around it.
    pub name: &'a str,
    /// With their parentheses; empty if there are none.
    pub arguments: &'a [Token],
    /// Whether every compiler takes it for the GNU attribute of that name.
    is_gnu: bool,
}

impl Attribute<'_> {
    pub fn treatment(&self) -> Treatment {
        match self.name {
            name if lists(FOLLOWED, name) && (self.is_gnu || name == "noreturn") => Treatment::Followed,
            name if lists(HARMLESS, name) => Treatment::Harmless,
            "optimize" if self.arguments.iter().all(is_optimisation_level) => Treatment::Harmless,
            _ => Treatment::Ignored,
        }
    }

    /// For `[[...]]` behind a type. Compilers disagree on what most attributes mean there.
    pub fn treatment_on_type(&self) -> Treatment {
        match self.treatment() {
            Treatment::Followed if !lists(FOLLOWED_ON_TYPES, self.name) => Treatment::Ignored,
            treatment => treatment,
        }
    }
}

/// Whether `[[` stands at this position. It can start nothing but attributes.
pub fn starts_standard(tokens: &[Token], position: usize) -> bool {
    text_at(tokens, position) == "[" && text_at(tokens, position + 1) == "["
}

/// The attributes of the `((...))` or `[[...]]` that opens at this position, and the position behind it.
pub fn group(tokens: &[Token], open: usize) -> (Vec<Attribute<'_>>, usize) {
    let (end, is_standard) = (after_group(tokens, open), starts_standard(tokens, open));
    let Range { start: mut position, end: close } = open + 2..end.saturating_sub(2);
    let mut attributes = Vec::new();
    while position < close {
        let first = &tokens[position];
        position += 1;
        if first.is(",") {
            continue;
        }
        let has_namespace = position + 2 < close && tokens[position].is(":") && tokens[position + 1].is(":");
        let (last, token) = match has_namespace {
            true => {
                position += 3;
                let last = &tokens[position - 1];
                (last, last.with_text(Kind::Name, &format!("{}::{}", first.text, last.text)))
            }
            false => (first, first.clone()),
        };
        let next = if text_at(tokens, position) == "(" { after_group(tokens, position) } else { position };
        attributes.push(Attribute {
            token,
            // <stdnoreturn.h> defines `noreturn` as the keyword.
            name: if last.is("_Noreturn") { "noreturn" } else { last.text.trim_matches('_') },
            arguments: &tokens[position..next],
            is_gnu: !is_standard || has_namespace && first.text.trim_matches('_') == "gnu",
        });
        position = next;
    }
    (attributes, end)
}

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

/// `2`, `"O2"` or `"-Os"`. Other options, such as `"wrapv"` and `"Ofast"`, change results.
fn is_optimisation_level(token: &Token) -> bool {
    let level = token.text.trim_matches('"').trim_start_matches(['-', 'O']);
    token.kind == Kind::Punctuator || matches!(level, "" | "0" | "1" | "2" | "3" | "s" | "g" | "z")
}
