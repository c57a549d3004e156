//! The sizes past which a model is refused. `docs/models.md` lists them.

/// Flat states of one machine: combinations of active states, history, variables and clocks.
pub const STATES: usize = 50_000;
/// Steps between those states.
pub const STEPS: usize = 1_000_000;
/// States, variables and transitions, as they are written in one machine.
pub const DECLARATIONS: usize = 2_000;
/// Events of one machine, each choice of arguments counted apart.
pub const INPUTS: usize = 1_000;
/// Rounds of broadcast events and eventless transitions within one step.
pub const ROUNDS: usize = 100;
/// Ways in which one step can go.
pub const OUTCOMES: usize = 10_000;
/// Pairs of a flat state and what a property still demands there.
pub const PROPERTY_STATES: usize = 500_000;
/// States of one machine when the times between two ticks are told apart.
pub const REGIONS: usize = 200_000;
/// Different comparisons, states and events in one property.
pub const ATOMS: usize = 64;
/// Uses of `eventually`, `always`, `until` and `release` in one property. Each can double the work of checking it.
pub const TEMPORAL_OPERATORS: usize = 10;
/// Steps tried while listing the paths of one depth.
pub const PATH_STEPS: usize = 100_000;
/// Steps in one such path, and operations in one run of an interaction.
pub const PATH_LENGTH: usize = 200;
/// Steps in any scenario.
pub const SCENARIO_LENGTH: usize = 2_000;
/// Scenarios from one machine, property or interaction.
pub const SCENARIOS: usize = 5_000;
