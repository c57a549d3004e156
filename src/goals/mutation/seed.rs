//! Makes the mutants of a unit: for each construct of its text, finds the operations that carry it out and alters them.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::change::{Change, Patch, Point};
use super::edit::{TextEdit, range};
use super::{Kind, Mutant};
use dtl_ir::{
    BinaryOperator, BlockId, Body, Comparison, Construct, ConstructKind, Domain, Exit, FloatOperator, FunctionId, Leaf,
    Operand, Operation, Program, Scalar, Seat, Span, Test, TypeId, address, mask, sign_extend,
};

/// The mutants of these functions, in their order and that of the text. The program must have no probes yet.
pub fn seed(program: &Program, functions: &[FunctionId]) -> Vec<Mutant> {
    let constructs = program.constructs.iter().into_group_map_by(|construct| construct.function);
    let mutants = |&function: &FunctionId| {
        let (body, constructs) = program.function(function).body.as_ref().zip(constructs.get(&function))?;
        let mut seeder = Seeder::new(program, function, body);
        constructs
            .iter()
            .sorted()
            .dedup_with_count()
            .for_each(|(copies, construct)| seeder.construct(construct, copies));
        Some(seeder.mutants)
    };
    functions.par_iter().filter_map(mutants).flatten().collect()
}

/// The instruction or the exit at a point of a body.
#[derive(Clone, Copy)]
enum Item<'a> {
    Operation(&'a Operation),
    Exit(&'a Exit),
}

/// One altered item, and the tests under which it is likeliest to make a difference.
type Alteration = (Patch, Vec<Test>);

struct Seeder<'a> {
    program: &'a Program,
    function: FunctionId,
    text: &'a str,
    original: Arc<Body>,
    /// Sorted by the start of their spans. Jumps are left out, since no source text corresponds to them.
    items: Vec<(Span, Point, Item<'a>)>,
    /// The uses of `assert`. Weakening one changes nothing that a correct run shows.
    asserts: Vec<Span>,
    mutants: Vec<Mutant>,
}

impl<'a> Seeder<'a> {
    fn new(program: &'a Program, function: FunctionId, body: &'a Body) -> Self {
        let mut items = Vec::new();
        for (block, own) in body.blocks.iter().enumerate() {
            let operations = own.instructions.iter().map(|step| (step.span, Item::Operation(&step.operation)));
            let exit = (!matches!(own.exit, Exit::Jump(_))).then_some((own.exit_span, Item::Exit(&own.exit)));
            items.extend(
                operations.chain(exit).enumerate().map(|(index, (span, item))| (span, Point { block, index }, item)),
            );
        }
        items.retain(|(span, ..)| span.file.index() == 0 && span.start < span.end);
        items.sort_by_key(|(span, point, _)| (span.start, *point));
        let asserts = items.iter().filter(|(.., item)| callee(program, *item) == Some("__assert_fail"));
        let (asserts, text) = (asserts.map(|(span, ..)| *span).collect(), &program.files[0].text);
        Self { program, function, text, original: Arc::new(body.clone()), items, asserts, mutants: Vec::new() }
    }

    fn within(&self, outer: Span) -> impl Iterator<Item = (Span, Point, Item<'a>)> {
        let first = self.items.partition_point(|(span, ..)| span.start < outer.start);
        let started = self.items[first..].iter().take_while(move |(span, ..)| span.start < outer.end);
        started.filter(move |(span, ..)| span.end <= outer.end).copied()
    }

    fn at(&self, wanted: Span) -> impl Iterator<Item = (Point, Item<'a>)> {
        let first = self.items.partition_point(|(span, ..)| span.start < wanted.start);
        let started = self.items[first..].iter().take_while(move |(span, ..)| span.start == wanted.start);
        started.filter(move |(span, ..)| span.end == wanted.end).map(|&(_, point, item)| (point, item))
    }

    fn construct(&mut self, construct: &Construct, copies: usize) {
        let (span, text) = (construct.span, self.text);
        if self.asserts.iter().any(|outer| outer.start <= span.start && span.end <= outer.end) {
            return;
        }
        match &construct.kind {
            ConstructKind::Comparison { symbol, .. } => {
                for alter in [shifted_comparison, negated_comparison] {
                    let Some((old, new)) =
                        comparison_named(&text[range(*symbol)]).and_then(|old| Some((old, alter(old)?)))
                    else {
                        continue;
                    };
                    let edit = TextEdit::operator(text, *symbol, new.symbol(), &[]);
                    self.alter(Kind::Comparison, span, copies, edit, |item| with_comparison(item, old, new));
                }
            }
            ConstructKind::Arithmetic { symbol, loose } => {
                let old = &text[range(*symbol)];
                let Some(new) = other_operator(old) else { return };
                let loose = if matches!(old, "&" | "|" | "^") { &loose[..] } else { &[] };
                let edit = TextEdit::operator(text, *symbol, &new, loose);
                self.alter(Kind::Arithmetic, span, copies, edit, |item| with_operator(item, old));
            }
            ConstructKind::Truth { not } => {
                let edit = not.map_or_else(|| TextEdit::negation(text, span), |not| TextEdit::replace(not, ""));
                self.alter(Kind::Logical, span, copies, edit, |item| {
                    let Item::Exit(&Exit::Branch { test, condition, if_true, if_false }) = item else { return None };
                    Some((
                        Patch::Exit(Exit::Branch { test, condition, if_true: if_false, if_false: if_true }),
                        Vec::new(),
                    ))
                });
            }
            &ConstructKind::Constant { text: literal, bits, seat } => {
                let program = self.program;
                let Some((is_up, ..)) = self.at(span).find_map(|(_, item)| with_constant(program, item, seat, bits))
                else {
                    return;
                };
                self.alter(Kind::Constant, span, copies, TextEdit::step(text, literal, is_up), |item| {
                    with_constant(program, item, seat, bits)
                        .filter(|own| own.0 == is_up)
                        .map(|(_, alteration)| alteration)
                });
            }
            ConstructKind::Logical { symbol, loose, last } if copies == 1 => {
                self.swap_logical(span, *symbol, loose, *last);
            }
            ConstructKind::Statement if copies == 1 => {
                self.drop_statement(span);
            }
            ConstructKind::Logical { .. } | ConstructKind::Statement => {}
        }
    }

    /// Alters the item in each of the `copies` of a construct. If it finds more or fewer, there is no mutant, since the
    /// changed code would not match the edited text.
    fn alter(
        &mut self,
        kind: Kind,
        span: Span,
        copies: usize,
        edit: TextEdit,
        alter: impl Fn(Item) -> Option<Alteration>,
    ) {
        let altered = self
            .at(span)
            .filter_map(|(point, item)| alter(item).map(|(patch, tests)| ((point, patch), (point, tests))));
        let (patches, triggers): (Vec<_>, Vec<_>) = altered.unzip();
        if patches.len() == copies {
            self.add(kind, span, edit, Change(patches), triggers);
        }
    }

    fn add(&mut self, kind: Kind, span: Span, edit: TextEdit, change: Change, triggers: Vec<(Point, Vec<Test>)>) {
        let mutant = Mutant {
            function: self.function,
            kind,
            span,
            edit,
            omission: None,
            original: self.original.clone(),
            change,
            triggers,
        };
        // A mutant that reads an uninitialised local has no defined behaviour, so no row can be expected to catch it.
        let may_skip_writes = matches!(kind, Kind::Logical | Kind::Statement);
        if !may_skip_writes || mutant.body().registers_read_before_written().is_empty() {
            self.mutants.push(mutant);
        }
    }

    /// The branch of an operand's last condition, and where the operand leads when it is false and when it is true.
    fn ends(&self, leaf: Leaf) -> Option<(Point, [BlockId; 2])> {
        let (point, Item::Exit(&Exit::Branch { if_true, if_false, .. })) =
            self.at(leaf.span).filter(|(_, item)| matches!(item, Item::Exit(_))).exactly_one().ok()?
        else {
            return None;
        };
        Some((point, if leaf.is_negated { [if_true, if_false] } else { [if_false, if_true] }))
    }

    /// Swaps `&&` and `||`: the outcome of the left operand that led to the right one now skips it, and the reverse.
    fn swap_logical(&mut self, span: Span, symbol: Span, loose: &[Span], last: [Leaf; 2]) -> Option<()> {
        let is_and = &self.text[range(symbol)] == "&&";
        let ((_, left), (_, right)) = (self.ends(last[0])?, self.ends(last[1])?);
        let (goes_on, stops) = (usize::from(is_and), usize::from(!is_and));
        let (middle, settled) = (left[goes_on], left[stops]);
        let (mut patches, mut triggers) = (Vec::new(), Vec::new());
        for (_, point, item) in self.within(Span { end: symbol.start, ..span }) {
            let Item::Exit(exit @ Exit::Branch { .. }) = item else { continue };
            let mut exit = exit.clone();
            for target in exit.successors_mut() {
                *target = [(middle, right[goes_on]), (settled, middle)]
                    .iter()
                    .find(|(old, _)| old == target)
                    .map_or(*target, |own| own.1);
            }
            patches.push((point, Patch::Exit(exit)));
            triggers.push((point, Vec::new()));
        }
        let edit = TextEdit::operator(self.text, symbol, if is_and { "||" } else { "&&" }, loose);
        self.add(Kind::Logical, span, edit, Change(patches), triggers);
        Some(())
    }

    fn drop_statement(&mut self, span: Span) -> Option<()> {
        let (mut patches, mut tests) = (Vec::new(), Vec::new());
        for (own, point, item) in self.within(span) {
            // Only a table that checks for leaks could notice a missing `free`.
            if own == span && callee(self.program, item) == Some("free") {
                return None;
            }
            if let Item::Operation(&Operation::Store { scalar, value: value @ Operand::Register(_), .. }) = item {
                tests.push((point, vec![differs(scalar, value, Operand::Constant(0))]));
            }
            patches.push(match item {
                Item::Operation(_) => (point, Patch::Removal),
                Item::Exit(Exit::Branch { if_false, .. }) => (point, Patch::Exit(Exit::Jump(*if_false))),
                Item::Exit(_) => return None,
            });
        }
        let first = patches.iter().map(|(point, _)| *point).min()?;
        // If `f` in `x = f()` never returns, a trigger at the store would miss a run that the mutant changes.
        let has_call = self.within(span).any(|(.., item)| matches!(item, Item::Operation(Operation::Call(_))));
        let triggers = if tests.len() == 1 && !has_call { tests } else { vec![(first, Vec::new())] };
        self.add(Kind::Statement, span, TextEdit::replace(span, ""), Change(patches), triggers);
        Some(())
    }
}

fn callee<'a>(program: &'a Program, item: Item) -> Option<&'a str> {
    let Item::Operation(Operation::Call(call)) = item else { return None };
    let Operand::Constant(bits) = call.callee else { return None };
    Some(&program.functions.get(address::function(bits)?.index())?.name)
}

fn differs(scalar: Scalar, left: Operand, right: Operand) -> Test {
    Test { comparison: Comparison::NotEqual, scalar, left, right }
}

fn comparison_named(symbol: &str) -> Option<Comparison> {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual].into_iter().find(|own| own.symbol() == symbol)
}

fn shifted_comparison(comparison: Comparison) -> Option<Comparison> {
    use Comparison::*;
    match comparison {
        Less => Some(LessOrEqual),
        LessOrEqual => Some(Less),
        Greater => Some(GreaterOrEqual),
        GreaterOrEqual => Some(Greater),
        Equal | NotEqual => None,
    }
}

fn negated_comparison(comparison: Comparison) -> Option<Comparison> {
    Some(comparison.opposite())
}

fn with_comparison(item: Item, old: Comparison, new: Comparison) -> Option<Alteration> {
    let Item::Exit(&Exit::Branch { test, condition, if_true, if_false }) = item else { return None };
    let tests = if new == old.opposite() { Vec::new() } else { vec![Test { comparison: Comparison::Equal, ..test }] };
    let exit = Exit::Branch { test: Test { comparison: new, ..test }, condition, if_true, if_false };
    (test.comparison == old).then_some((Patch::Exit(exit), tests))
}

fn other_operator(symbol: &str) -> Option<String> {
    let (operator, assigns) = symbol.strip_suffix('=').map_or((symbol, ""), |operator| (operator, "="));
    let new = match operator {
        "+" => "-",
        "-" => "+",
        "++" => "--",
        "--" => "++",
        "*" | "%" => "/",
        "/" => "*",
        "&" | "^" => "|",
        "|" => "&",
        "<<" => ">>",
        ">>" => "<<",
        _ => return None,
    };
    Some(format!("{new}{assigns}"))
}

fn with_operator(item: Item, symbol: &str) -> Option<Alteration> {
    use BinaryOperator::*;
    let Item::Operation(operation) = item else { return None };
    let (mut operation, zero) = (operation.clone(), Operand::Constant(0));
    let is_additive = symbol.starts_with(['+', '-']);
    let tests = match &mut operation {
        Operation::Binary { operator, scalar, left, right, .. } => {
            let (scalar, left, right, is_signed) = (*scalar, *left, *right, scalar.domain == Domain::Signed);
            let (has_left, has_right) = (differs(scalar, left, zero), differs(scalar, right, zero));
            let divide = if is_signed { DivideSigned } else { DivideUnsigned };
            let scales = vec![has_left, has_right, differs(scalar, right, Operand::Constant(1))];
            let shifts = vec![has_left, differs(Scalar::unsigned(64), right, zero)];
            let (new, tests) = match (*operator, symbol.as_bytes()[0]) {
                (Add, b'+') => (Subtract, vec![has_right]),
                (Subtract, b'-') => (Add, vec![has_right]),
                (Multiply, b'*') => (divide, scales),
                (DivideSigned | DivideUnsigned, b'/') => (Multiply, scales),
                (RemainderSigned | RemainderUnsigned, b'%') => (divide, vec![has_left]),
                (And, b'&') => (Or, vec![differs(scalar, left, right)]),
                (Or, b'|') => (And, vec![differs(scalar, left, right)]),
                (Xor, b'^') => (Or, vec![has_left, has_right]),
                (ShiftLeft, b'<') => (if is_signed { ShiftRightSigned } else { ShiftRightUnsigned }, shifts),
                (ShiftRightSigned | ShiftRightUnsigned, b'>') => (ShiftLeft, shifts),
                _ => return None,
            };
            *operator = new;
            tests
        }
        Operation::Float { operator, width, left, right, .. } => {
            *operator = match *operator {
                FloatOperator::Add => FloatOperator::Subtract,
                FloatOperator::Subtract => FloatOperator::Add,
                FloatOperator::Multiply => FloatOperator::Divide,
                FloatOperator::Divide => FloatOperator::Multiply,
            };
            [*left, *right].map(|side| differs(Scalar::float(*width), side, zero)).into()
        }
        Operation::Offset { scale, index, .. } if is_additive => {
            *scale = -*scale;
            vec![differs(Scalar::unsigned(64), *index, zero)]
        }
        _ => return None,
    };
    Some((Patch::Operation(operation), tests))
}

/// The item with its constant changed by one, and whether that is up.
fn with_constant(program: &Program, item: Item, seat: Seat, bits: u64) -> Option<(bool, Alteration)> {
    // A constant goes up, unless that would overflow. 1 goes down, since 2 is the same truth value.
    let usual = |width: u8| bits != 1 && bits != mask(width) >> 1 && (bits != mask(width) || width >= 32);
    let step = |operand: &mut Operand, width: u8, is_up: bool| {
        let new = if is_up { bits.wrapping_add(1) } else { bits.wrapping_sub(1) } & mask(width);
        (std::mem::replace(operand, Operand::Constant(new)) == Operand::Constant(bits)).then_some(is_up)
    };
    let width_of = |ty: TypeId| program.types.scalar(ty).map(|scalar| scalar.width);
    let mut patch = match item {
        Item::Operation(operation) => Patch::Operation(operation.clone()),
        Item::Exit(exit) => Patch::Exit(exit.clone()),
    };
    let mut tests = Vec::new();
    let is_up = match (&mut patch, seat) {
        (Patch::Exit(Exit::Branch { test, .. }), Seat::Left | Seat::Right) => {
            // `x > 5` becomes `x > 6`, since `x > 4` would be the same as the operator's mutant, `x >= 5`.
            let is_strict_above = matches!(test.comparison, Comparison::Greater | Comparison::LessOrEqual);
            let is_up = if test.comparison.is_ordering() {
                is_strict_above == (seat == Seat::Right)
            } else {
                usual(test.scalar.width)
            };
            let (before, width) = (*test, test.scalar.width);
            let own = if seat == Seat::Left { &mut test.left } else { &mut test.right };
            step(own, width, is_up)?;
            let order = if is_up { Comparison::Greater } else { Comparison::Less };
            let wraps = matches!(*own, Operand::Constant(new) if !order.apply(before.scalar, new, bits));
            if wraps && before.comparison.is_ordering() {
                return None;
            }
            tests.push(Test {
                comparison: Comparison::Equal,
                ..if before.comparison.is_ordering() { *test } else { before }
            });
            is_up
        }
        (Patch::Operation(Operation::Binary { operator, scalar, left, right, .. }), Seat::Left | Seat::Right) => {
            use BinaryOperator::*;
            let is_count = seat == Seat::Right && matches!(operator, ShiftLeft | ShiftRightSigned | ShiftRightUnsigned);
            let (own, other) = if seat == Seat::Left { (left, *right) } else { (right, *left) };
            if !matches!(operator, Add | Subtract | Or | Xor) && (seat == Seat::Right || *operator == Multiply) {
                tests.push(differs(*scalar, other, Operand::Constant(0)));
            }
            let is_divisor = matches!(operator, DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned);
            let is_up = match is_count {
                true => bits == 0,
                false if is_divisor => sign_extend(bits, scalar.width) > 0 && bits != mask(scalar.width) >> 1,
                false => usual(scalar.width),
            };
            step(own, scalar.width, is_up)?
        }
        (Patch::Operation(Operation::Offset { index, .. }), Seat::Right) => step(index, 64, usual(64))?,
        (Patch::Operation(Operation::Store { scalar, value, .. }), Seat::Value) => {
            step(value, scalar.width, usual(scalar.width))?
        }
        // The width is not known here. Flipping the lowest bit cannot overflow in any width.
        (Patch::Operation(Operation::Move { from: value, .. } | Operation::StoreBits { value, .. }), Seat::Value)
        | (Patch::Exit(Exit::Return(Some(value))), Seat::Value) => step(value, 64, bits.is_multiple_of(2))?,
        (Patch::Operation(Operation::Call(call)), Seat::Argument(position)) => {
            let argument = call.arguments.get_mut(position)?;
            let width = width_of(argument.ty)?;
            step(&mut argument.value, width, usual(width))?
        }
        _ => return None,
    };
    Some((is_up, (patch, tests)))
}
