//! A table as the tools understand it: reading it, checking it against its unit, and editing its text.

mod allocator;
mod check;
mod constants;
mod directives;
mod edit;
mod file;
mod flags;
mod graph;
mod marks;
mod merge;
pub mod migrate;
mod parsed;
pub mod peripherals;
pub mod replay;
pub mod roles;
mod signature;
pub mod speller;
mod suite;

pub use allocator::{Allocator, AllocatorKind};
pub use check::{
    BUILTINS, Surroundings, UTF8_LOCALE, check, check_what_fits, has_pointers, member_names, surroundings,
};
pub use constants::Constants;
pub use edit::{Edit, apply_edits, apply_labelled_edits};
pub use file::{read_text, read_text_if_present, replace_file, update_file};
pub use flags::{map_flag_paths, options_of};
pub use graph::HandlerGraph;
pub use marks::Mark;
pub use merge::{Additions, DraftId, Merged, NewLink, NewRow, NewRows, NewScenario, merge};
pub use parsed::{SHARED_EXTENSION, Table};
pub use suite::*;

/// What unset memory holds in a compiled row: usually the first. The two differ in every bit.
pub const UNSET_BYTES: [u8; 2] = [0x41, 0xBE];
