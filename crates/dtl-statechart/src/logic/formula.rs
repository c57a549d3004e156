//! Formulas as a person writes them, and the premise that makes one worth testing.

use dtl_grammar::statechart::Interval;

/// A run is a list of positions. Each has a state, and the step that is taken from it.
#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    Constant(bool),
    Atom(usize),
    Not(Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Next(Box<Formula>),
    Eventually(Interval, Box<Formula>),
    Always(Interval, Box<Formula>),
    Until(Box<Formula>, Interval, Box<Formula>),
    Release(Box<Formula>, Interval, Box<Formula>),
}

impl Formula {
    /// What has to happen before this formula demands anything.
    ///
    /// For `always (a implies next (b implies c))` that is `eventually (a && next b)`.
    pub fn premise(&self) -> Formula {
        self.stated_premise().unwrap_or(Self::Constant(true))
    }

    fn stated_premise(&self) -> Option<Formula> {
        let inner = |formula: &Formula| formula.stated_premise().map(Box::new);
        match self {
            Self::Implies(premise, conclusion) => Some(match inner(conclusion) {
                Some(further) => Self::And(premise.clone(), further),
                None => (**premise).clone(),
            }),
            Self::And(left, right) => Some(Self::Or(inner(left)?, inner(right)?)),
            Self::Next(body) => Some(Self::Next(inner(body)?)),
            Self::Always(interval, body) => Some(Self::Eventually(*interval, inner(body)?)),
            _ => None,
        }
    }

    /// The same formula with each bound of each interval changed.
    pub fn with_bounds(&self, change: &impl Fn(u64) -> u64) -> Formula {
        let inner = |formula: &Formula| Box::new(formula.with_bounds(change));
        let times = |interval: &Interval| Interval { low: change(interval.low), high: interval.high.map(change) };
        match self {
            Self::Constant(_) | Self::Atom(_) => self.clone(),
            Self::Not(body) => Self::Not(inner(body)),
            Self::And(left, right) => Self::And(inner(left), inner(right)),
            Self::Or(left, right) => Self::Or(inner(left), inner(right)),
            Self::Implies(left, right) => Self::Implies(inner(left), inner(right)),
            Self::Next(body) => Self::Next(inner(body)),
            Self::Eventually(interval, body) => Self::Eventually(times(interval), inner(body)),
            Self::Always(interval, body) => Self::Always(times(interval), inner(body)),
            Self::Until(left, interval, right) => Self::Until(inner(left), times(interval), inner(right)),
            Self::Release(left, interval, right) => Self::Release(inner(left), times(interval), inner(right)),
        }
    }

    /// The atoms outside every premise, as a set of bits.
    pub fn concluded_atoms(&self) -> u64 {
        match self {
            Self::Constant(_) => 0,
            Self::Atom(atom) => 1 << atom,
            Self::Not(body)
            | Self::Next(body)
            | Self::Eventually(_, body)
            | Self::Always(_, body)
            | Self::Implies(_, body) => body.concluded_atoms(),
            Self::And(left, right)
            | Self::Or(left, right)
            | Self::Until(left, _, right)
            | Self::Release(left, _, right) => left.concluded_atoms() | right.concluded_atoms(),
        }
    }
}
