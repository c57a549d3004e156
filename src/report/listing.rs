//! Cuts source text into lines, and those into pieces that are coloured by the coverage of their goals.

use serde::Serialize;

use super::coverage::{FileCoverage, GoalCoverage, Role, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shade {
    Covered,
    Partial,
    Open,
    Excluded,
}

#[derive(Debug, Serialize)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub shade: Option<Shade>,
}

impl Shade {
    pub fn of<'a>(goals: impl IntoIterator<Item = &'a GoalCoverage>) -> Self {
        match Tally::of(goals) {
            Tally { total: 0, .. } => Self::Excluded,
            Tally { covered: 0, .. } => Self::Open,
            Tally { covered, total } if covered < total => Self::Partial,
            Tally { .. } => Self::Covered,
        }
    }
}

/// The pieces of each line. A condition inside another keeps its own colour.
pub fn lines(file: &FileCoverage) -> Vec<Vec<Piece<'_>>> {
    let mut goals: Vec<_> =
        file.goals().filter(|goal| goal.role != Role::Mutant && file.text.get(goal.place.range()).is_some()).collect();
    goals.sort_by_key(|goal| (std::cmp::Reverse(goal.place.range().len()), goal.place.start));
    let mut shades = vec![None; file.text.len()];
    for together in goals.chunk_by(|left, right| left.place.range() == right.place.range()) {
        shades[together[0].place.range()].fill(Some(Shade::of(together.iter().copied())));
    }
    let mut start = 0;
    let lines = file.text.split_inclusive('\n').map(|line| {
        let mut offset = start;
        let end = start + line.trim_end_matches(['\r', '\n']).len();
        let pieces = shades[start..end].chunk_by(|left, right| left == right).map(|run| {
            offset += run.len();
            Piece { text: file.text[offset - run.len()..offset].trim_start_matches('\u{FEFF}'), shade: run[0] }
        });
        let pieces = pieces.collect();
        start += line.len();
        pieces
    });
    lines.collect()
}
