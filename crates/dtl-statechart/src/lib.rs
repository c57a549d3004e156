//! Machines, properties and interactions, expanded into ordinary scenarios. Knows no C.
//!
//! `resolve` turns syntax into a `Machine`, whose meaning is in `step` and `time`. `flat` lists all its states for the
//! model checker in `logic`, `regions` adds the times between two ticks, and `verdict` judges a property with both.
//! `tracker` follows a machine as a test sees it. `cover`, `paths`, `premises` and `interaction` choose sequences of
//! calls, `dependence` drops the redundant ones, `oracle` fills in the expectations, and `splice` puts the text into
//! the table.

mod cover;
mod dependence;
mod error;
mod expression;
mod flat;
mod follow;
mod generate;
mod graph;
mod interaction;
mod limits;
mod logic;
mod machine;
mod monitor;
mod numbering;
mod oracle;
mod paths;
mod premises;
mod property;
mod regions;
mod resolve;
mod rewrite;
mod script;
mod splice;
mod step;
mod time;
mod tracker;
mod verdict;

use std::borrow::Cow;

use dtl_grammar::{Block, File, Printer, Scenario};

use self::follow::Followers;
use self::generate::counted;
use self::resolve::resolve;
use self::script::Script;
use dtl_diagnostic::{Diagnostic, Source};

/// The scenarios that a table's models stand for.
#[derive(Debug)]
pub struct Expansion {
    scripts: Vec<Script>,
    /// Each of them as it is written into the table.
    texts: Vec<splice::Sealed>,
    /// How many of them the table lacks.
    pub new_count: usize,
    /// Warnings, and an error for each property or `neg` that its machines contradict.
    pub findings: Vec<Diagnostic>,
    /// One line for each model.
    pub summary: Vec<String>,
}

/// Expands every model of a table. `file` is the tree of `source`.
pub fn expand(source: &Source, file: &File) -> Result<Expansion, Vec<Diagnostic>> {
    let models = resolve(source, file)?;
    let generated = generate::generate(source, &models).map_err(|error| error.located(source))?;
    let mut followers = Followers::new(source, &models.machines).map_err(|error| error.located(source))?;
    followers.hold_all(&mut file.blocks.clone()).map_err(|error| error.located(source))?;
    followers.warn_of_redundancy();

    let mut summary = generated.summary;
    if followers.count > 0 {
        summary.push(format!("{} of your own checked against a machine", counted(followers.count, "scenario")));
    }
    let printer = Printer { source: source.text() };
    let texts: Vec<_> = generated.scripts.iter().map(|script| splice::Sealed::new(script, printer)).collect();
    Ok(Expansion {
        new_count: splice::pair_up(source, file, &texts).missing.len(),
        texts,
        scripts: generated.scripts,
        findings: [generated.findings, followers.warnings, splice::edited(source, file)].concat(),
        summary,
    })
}

impl Expansion {
    /// The text of a table, with these scenarios in the place of those that came from a model before.
    pub fn applied_to(&self, source: &Source, file: &File) -> String {
        splice::splice(source, file, &self.texts)
    }

    /// The same as a tree that points into the models, so that a mistake in a model's C is reported there.
    pub fn tree(&self, source: &Source, file: &File) -> File {
        let mut tree = file.clone();
        tree.blocks.retain(|block| !matches!(block, Block::Scenario(own) if is_generated(source, own)));
        tree.blocks.extend(self.scripts.iter().map(|script| Block::Scenario(script.syntax())));
        tree
    }
}

/// A table's blocks, with the machines' checks added to the scenarios that a person wrote over their events.
pub fn held_to_machines<'f>(source: &Source, file: &'f File) -> Result<Cow<'f, [Block]>, Vec<Diagnostic>> {
    let mut blocks = Cow::from(&file.blocks);
    if file.models().next().is_some() {
        let machines = resolve(source, file)?.machines;
        let held = Followers::new(source, &machines).and_then(|mut followers| followers.hold_all(blocks.to_mut()));
        held.map_err(|error| error.located(source))?;
    }
    Ok(blocks)
}

/// Whether a scenario came from a model and has not been edited since, so that `dtlgen` would put it back as it was.
pub fn is_generated(source: &Source, scenario: &Scenario) -> bool {
    splice::intact(source, scenario).is_some()
}

/// Every machine of the table, as Graphviz.
pub fn graph(source: &Source, file: &File) -> Result<String, Vec<Diagnostic>> {
    Ok(resolve(source, file)?.machines.iter().map(graph::draw).collect())
}
