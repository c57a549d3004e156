//! A decision as its conditions in the order of evaluation, with what each outcome leads to and whom it masks.

use std::ops::Range;

use dtl_ir::{ConditionId, Formula};

/// One Boolean expression. The first operand of a `?:` in it is another.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub conditions: Vec<ConditionId>,
    /// For each condition: when it is false, and when it is true.
    pub outcomes: Vec<[Consequence; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Consequence {
    /// The value of the whole expression, if this settles it.
    pub result: Option<bool>,
    /// The positions of the earlier conditions whose values no longer matter.
    pub masks: Vec<Range<usize>>,
}

impl Consequence {
    pub fn is_masking(&self, position: usize) -> bool {
        self.masks.iter().any(|range| range.contains(&position))
    }
}

enum Node {
    Condition(ConditionId),
    Constant(bool),
    Not(Box<Node>),
    /// `||` if `true` cuts it short, and `&&` if `false` does.
    Chain(bool, Vec<Node>),
    /// The arms of a `?:`.
    Choice(Box<[Node; 2]>),
}

/// The decision itself, and then the first operand of each `?:` in it.
pub fn layouts(formula: &Formula) -> Vec<Layout> {
    let mut reader = Reader::default();
    let whole = reader.node(formula);
    let lay_out = |node: Node| {
        let mut layout = Layout::default();
        layout.add(&node, [false, true].map(|value| Consequence { result: Some(value), masks: Vec::new() }));
        layout
    };
    [whole].into_iter().chain(reader.guards).map(lay_out).filter(|layout| !layout.conditions.is_empty()).collect()
}

impl Layout {
    /// For the values of one evaluation: which conditions were evaluated and are not masked.
    pub fn unmasked(&self, values: &[Option<bool>]) -> Vec<bool> {
        let taken =
            || self.outcomes.iter().zip(values).filter_map(|(outcomes, value)| Some(&outcomes[usize::from((*value)?)]));
        (0..values.len()).map(|own| values[own].is_some() && !taken().any(|outcome| outcome.is_masking(own))).collect()
    }

    /// `after` says what follows when the node turns out false, and true.
    fn add(&mut self, node: &Node, after: [Consequence; 2]) {
        match node {
            Node::Condition(condition) => {
                self.conditions.push(*condition);
                self.outcomes.push(after);
            }
            Node::Constant(_) => {}
            Node::Not(operand) => {
                let [if_false, if_true] = after;
                self.add(operand, [if_true, if_false]);
            }
            Node::Choice(arms) => arms.iter().for_each(|arm| self.add(arm, after.clone())),
            Node::Chain(stopper, operands) => {
                let (start, stops, goes_on) = (self.conditions.len(), usize::from(*stopper), usize::from(!stopper));
                let mut operands = operands.iter().filter(|operand| operand.constant() != Some(!stopper)).peekable();
                while let Some(operand) = operands.next() {
                    let mut own = after.clone();
                    own[stops].masks.extend(Some(start..self.conditions.len()).filter(|range| !range.is_empty()));
                    match operands.peek().map(|next| next.constant()) {
                        None => {}
                        Some(None) => own[goes_on] = Consequence::default(),
                        // With `x && 0`, nothing up to `x` matters.
                        Some(Some(_)) => {
                            own[stops].masks.push(start..self.conditions.len() + operand.size());
                            own[goes_on] = own[stops].clone();
                        }
                    }
                    self.add(operand, own);
                }
            }
        }
    }
}

impl Node {
    fn constant(&self) -> Option<bool> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Not(operand) => operand.constant().map(|value| !value),
            Self::Chain(stopper, operands) => {
                let decisive = operands.iter().map(Self::constant).find(|&value| value != Some(!stopper));
                decisive.unwrap_or(Some(!stopper))
            }
            Self::Condition(_) | Self::Choice(_) => None,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Condition(_) => 1,
            Self::Constant(_) => 0,
            Self::Not(operand) => operand.size(),
            Self::Chain(_, operands) => operands.iter().map(Self::size).sum(),
            Self::Choice(arms) => arms.iter().map(Self::size).sum(),
        }
    }
}

/// Finds again each `c ? a : b`, which a formula spells as `c && a || !c && b`.
#[derive(Default)]
struct Reader {
    guards: Vec<Node>,
}

impl Reader {
    fn node(&mut self, formula: &Formula) -> Node {
        match formula {
            Formula::Condition(condition) => Node::Condition(*condition),
            Formula::Constant(value) => Node::Constant(*value),
            Formula::Not(operand) => Node::Not(Box::new(self.node(operand))),
            Formula::And(operands) => self.all(operands),
            Formula::Or(operands) => {
                let (mut rest, mut nodes) = (&operands[..], Vec::new());
                while let [first, others @ ..] = rest {
                    rest = others;
                    let node = match others.first().and_then(|second| as_choice(first, second)) {
                        Some((guard, then, otherwise)) => {
                            rest = &others[1..];
                            let guard = self.node(guard);
                            self.guards.push(guard);
                            Node::Choice(Box::new([self.all(then), self.all(otherwise)]))
                        }
                        None => self.node(first),
                    };
                    nodes.push(node);
                }
                Node::Chain(true, nodes)
            }
        }
    }

    fn all(&mut self, operands: &[Formula]) -> Node {
        Node::Chain(false, operands.iter().map(|operand| self.node(operand)).collect())
    }
}

fn as_choice<'a>(first: &'a Formula, second: &'a Formula) -> Option<(&'a Formula, &'a [Formula], &'a [Formula])> {
    let (Formula::And(then), Formula::And(otherwise)) = (first, second) else { return None };
    let (Formula::Not(guard), otherwise) = otherwise.split_first()? else { return None };
    let spelled = if let Formula::And(operands) = &**guard { &operands[..] } else { std::slice::from_ref(&**guard) };
    Some((guard, then.strip_prefix(spelled)?, otherwise))
}
