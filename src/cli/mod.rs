//! The command lines of the three programs, one file for each command, and what they share.

pub mod dtl;
mod fmt;
mod manual;
mod shared;
