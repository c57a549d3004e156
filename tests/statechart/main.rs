//! Machines, properties and interactions, through the real programs and gcc.

mod fixture;
mod interactions;
mod machines;
mod mistakes;
#[path = "../support/project.rs"]
mod project;
mod properties;
mod samples;
mod tables;
