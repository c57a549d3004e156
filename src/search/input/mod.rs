//! Inputs that are made on demand: a tree of objects that grows as a run reads from it.
//!
//! Parameters, variables, stub answers and register reads are all leaves of one [`Input`]. A [`Runner`] runs it, fills
//! in whatever the run asks for and the input does not have yet, and logs what was read.

mod bounds;
mod buffers;
mod container_of;
mod contract;
mod contract_call;
mod customs;
mod devices;
mod digest;
mod first_values;
mod fixture;
mod integer_pointers;
mod interface;
mod interruptions;
mod invisible_stores;
mod leaves;
mod log;
pub(super) mod mentions;
mod messages;
mod observe;
mod outlets;
mod repair;
mod runner;
mod schema;
mod sent;
mod standing;
mod stubs;
mod tree;
mod unions;
mod views;

pub use bounds::Bound;
pub use contract::Rules;
pub use digest::SENT_LIMIT;
pub use first_values::{LONGEST_SPELLED_SEED, Seed};
pub use integer_pointers::flag_mask;
pub use interface::{Interface, Kind, Making, Style, Viewer};
pub use log::*;
pub use messages::Message;
pub use observe::{Change, Root};
pub use runner::{RunResult, Runner};
pub use schema::{Field, Schema, element_size, field_at, field_of_type, flexible_member, has_field, is_in_pointer};
pub use sent::{LARGEST_SMALL_STRUCT, Sent};
pub use standing::Standing;
pub use stubs::{ANSWER_LIMIT, LOGGED_CALL_LIMIT};
pub use tree::*;
pub use views::{Holder, Sight, View, spare_rooms, text_at};

pub use dtl_vm::OBJECT_LIMIT;

/// Where a device is put whose address the unit leaves to its callers. A Cortex-M has its peripherals there.
pub const SPARE_DEVICE: u64 = 0x4000_0000;
