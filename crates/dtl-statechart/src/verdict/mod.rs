//! Judges a property on its machine, and words a counterexample.
//!
//! A run that moves time in whole ticks is cheap to find, but an event may also come between two ticks. `regions` can
//! prove that this changes nothing. Where it cannot, ever shorter ticks are tried, so a counterexample is always a run
//! with real delays.

use super::error::ModelError;
use super::flat::Flat;
use super::logic::{Formula, Run, System, find_run};
use super::machine::{Input, Machine};
use super::property::Property;
use super::regions;

#[cfg(test)]
mod tests;

#[derive(Debug, PartialEq)]
pub enum PropertyStatus {
    Holds,
    /// It holds when all delays are multiples of this one. Shorter ones are past the limits.
    HoldsAtMultiplesOf(u64),
    /// With the counterexample, one step on a line.
    False(String),
    Vacuous,
}

/// Whether some run gives a formula a certain value.
enum Witness {
    /// The run, in words.
    Found(String),
    None,
    NoneAtMultiplesOf(u64),
}

impl Property {
    /// `flat` and `system` move time in the machine's own tick.
    pub fn check(&self, machine: &Machine, flat: &Flat, system: &System) -> Result<PropertyStatus, ModelError> {
        let find = |formula: &Formula, truth| match self.find_at_ticks(machine, flat, system, formula, truth)? {
            Some(run) => Ok(Witness::Found(run)),
            None => self.find_between_ticks(machine, formula, truth),
        };
        Ok(match find(&self.formula, false)? {
            Witness::Found(run) => PropertyStatus::False(run),
            Witness::NoneAtMultiplesOf(tick) => PropertyStatus::HoldsAtMultiplesOf(tick),
            Witness::None if matches!(find(&self.formula.premise(), true)?, Witness::None) => PropertyStatus::Vacuous,
            Witness::None => PropertyStatus::Holds,
        })
    }

    fn find_at_ticks(
        &self,
        machine: &Machine,
        flat: &Flat,
        system: &System,
        formula: &Formula,
        truth: bool,
    ) -> Result<Option<String>, ModelError> {
        let run = find_run(system, formula, truth).map_err(|_| ModelError::PropertyTooLarge(self.span))?;
        Ok(run.map(|run| describe_run(machine, flat, &run)))
    }

    fn find_between_ticks(&self, machine: &Machine, formula: &Formula, truth: bool) -> Result<Witness, ModelError> {
        if machine.tick == 1 || regions::rules_out(machine, self, formula, truth) {
            return Ok(Witness::None);
        }
        let mut finer = machine.clone();
        while finer.tick > 1 {
            let checked = finer.tick;
            finer.tick = shorter_tick(machine.tick, checked);
            let run = Flat::of(&finer)
                .and_then(|flat| self.find_at_ticks(&finer, &flat, &self.system(&finer, &flat)?, formula, truth));
            match run {
                Ok(Some(run)) => return Ok(Witness::Found(run)),
                Ok(None) => {}
                Err(error) if error.is_past_a_limit() => return Ok(Witness::NoneAtMultiplesOf(checked)),
                Err(error) => return Err(error),
            }
        }
        Ok(Witness::None)
    }
}

/// The largest divisor of `tick` that is at most half of `last`, which is more than 1.
fn shorter_tick(tick: u64, last: u64) -> u64 {
    let small = (1..=tick.isqrt()).filter(|&divisor| tick.is_multiple_of(divisor));
    small.flat_map(|divisor| [divisor, tick / divisor]).filter(|&divisor| divisor <= last / 2).max().unwrap_or(1)
}

fn describe_run(machine: &Machine, flat: &Flat, run: &Run) -> String {
    let mut lines =
        vec![format!("start in {}", machine.describe_place(&flat.snapshots.values()[run.start..=run.start]))];
    lines.extend(describe_steps(machine, flat, &run.stem));
    if !run.cycle.is_empty() {
        lines.push("and then, again and again:".to_owned());
        lines.extend(describe_steps(machine, flat, &run.cycle).into_iter().map(|line| format!("  {line}")));
    }
    lines.join("\n")
}

/// One line for each step, with ticks in which nothing shows joined to the next.
fn describe_steps(machine: &Machine, flat: &Flat, steps: &[(usize, usize)]) -> Vec<String> {
    let edge = |&(state, position): &(usize, usize)| &flat.edges[state][position];
    let place = |state: usize| machine.describe_place(&flat.snapshots.values()[state..=state]);
    let is_wait = |step: &(usize, usize)| flat.inputs[edge(step).input].is_wait();
    let stretches = steps.chunk_by(|a, b| is_wait(a) && is_wait(b) && place(a.0) == place(b.0));
    let describe = |stretch: &[(usize, usize)]| {
        let last = edge(&stretch[stretch.len() - 1]);
        let input = match &flat.inputs[last.input] {
            Input::Wait(tick) => machine.describe_input(&Input::Wait(tick * stretch.len() as u64)),
            event => machine.describe_input(event),
        };
        if last.is_refusal { format!("{input} is refused") } else { format!("{input} -> {}", place(last.target)) }
    };
    stretches.map(describe).collect()
}
