//! The command lines of the three programs, one file for each command, and what they share.

pub mod dtl;
pub mod dtlc;
pub mod dtlgen;
mod fmt;
mod manual;
mod minimize;
mod mutate;
mod record;
mod review;
mod shared;
mod test;
