//! A table as the tools understand it: reading it, checking it against its unit, and editing its text.

mod check;
mod edit;
mod file;
mod flags;
mod graph;
mod merge;
mod migrate;
mod parsed;
pub mod replay;
mod signature;
pub mod speller;
mod suite;

pub use check::{check, has_pointers};
pub use edit::{Edit, apply_edits};
pub use file::{read_text, read_text_if_present, replace_file, update_file};
pub use flags::map_flag_paths;
pub use graph::HandlerGraph;
pub use merge::{Additions, DraftId, Merged, NewRow, NewRows, NewScenario, merge};
pub use parsed::Table;
pub use suite::*;
