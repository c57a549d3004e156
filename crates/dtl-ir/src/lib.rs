//! The intermediate representation: C with nothing implicit left.
//!
//! A function is blocks of operations over registers that hold up to 64 bits. Types stay beside the code, because
//! inputs are built and printed from them, but no operation needs one to be executed.

pub mod address;
mod attributes;
mod code;
mod construct;
mod flow;
mod goal;
mod layout;
mod operands;
mod operator;
mod program;
mod text;
mod types;
mod verify;
mod windows;

pub use attributes::{Alias, Attributes};
pub use code::*;
pub use construct::*;
pub use goal::*;
pub use layout::{DataLayout, FieldPiece};
pub use operator::*;
pub use program::*;
pub use types::*;
pub use verify::{Violation, verify, verify_body};
pub use windows::Windows;

/// Declares a typed index into a vector.
#[macro_export]
macro_rules! typed_index {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
