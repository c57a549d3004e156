//! Lists the operators, constants and statements that the author of a function wrote out.

use crate::text::token::{Token, text_at};
use crate::text::words::{self, Extent};
use crate::tree::{Expression, Kind, Piece, Routine, Statement};
use dtl_ir::{Construct, ConstructKind, FileId, FunctionId, Leaf, Program, Seat, Span};

pub fn constructs(program: &Program, function: FunctionId, routine: &Routine, tokens: &[Token]) -> Vec<Construct> {
    let mut walk = Walk { program, function, tokens, found: Vec::new() };
    walk.statement(&routine.body);
    walk.found
}

struct Walk<'a> {
    program: &'a Program,
    function: FunctionId,
    tokens: &'a [Token],
    found: Vec<Construct>,
}

impl Walk<'_> {
    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Expression(expression) => {
                let has_effect = matches!(bare(expression).kind, Kind::Assign(..) | Kind::Update(_) | Kind::Call(_));
                let Extent { start, end } = expression.extent;
                let stands_alone = text_at(self.tokens, end) == ";"
                    && matches!(
                        text_at(self.tokens, start.wrapping_sub(1)),
                        ";" | "{" | "}" | ")" | ":" | "else" | "do"
                    );
                if has_effect && stands_alone && self.written(expression.extent).is_some() {
                    self.add(expression.extent, ConstructKind::Statement);
                }
                self.expression(expression);
            }
            Statement::Declare(_, Some(pieces), extent) => {
                if let [only] = &pieces[..] {
                    self.constant(*extent, &only.value, Seat::Value);
                }
                self.pieces(pieces);
            }
            Statement::Block(statements) => statements.iter().for_each(|statement| self.statement(statement)),
            Statement::If(condition, then, otherwise) => {
                self.condition(condition);
                self.statement(then);
                otherwise.iter().for_each(|otherwise| self.statement(otherwise));
            }
            Statement::Loop(repeated) => {
                repeated.condition.iter().for_each(|condition| self.condition(condition));
                repeated.step.iter().for_each(|step| self.expression(step));
                self.statement(&repeated.body);
            }
            Statement::Switch(value, body) => {
                self.expression(value);
                self.statement(body);
            }
            Statement::Return(Some(value), extent) => {
                self.constant(*extent, value, Seat::Value);
                self.expression(value);
            }
            _ => {}
        }
    }

    fn pieces(&mut self, pieces: &[Piece]) {
        pieces.iter().for_each(|piece| self.expression(&piece.value));
    }

    fn condition(&mut self, condition: &Expression) {
        let (leaf, not) = match &bare(condition).kind {
            Kind::Not(operand) => (bare(operand), Some(self.symbol(bare(condition).extent.start))),
            _ => (bare(condition), None),
        };
        let is_plain = !matches!(leaf.kind, Kind::Compare(..) | Kind::Not(_) | Kind::And(..) | Kind::Or(..));
        if is_plain && not != Some(None) && self.written(leaf.extent).is_some() {
            self.add(leaf.extent, ConstructKind::Truth { not: not.flatten() });
        }
        self.expression(condition);
    }

    fn expression(&mut self, expression: &Expression) {
        let extent = expression.extent;
        match &expression.kind {
            Kind::Dereference(inner)
            | Kind::Member { base: inner, .. }
            | Kind::Load(inner)
            | Kind::Address(inner)
            | Kind::Convert(inner)
            | Kind::Not(inner) => self.expression(inner),
            Kind::Literal(_, pieces) => self.pieces(pieces),
            Kind::Binary { left, right, .. }
            | Kind::Float(_, left, right)
            | Kind::Offset { base: left, index: right, .. } => {
                if let Some((position, symbol)) = self.operator(extent, left, right) {
                    let loose = self.loose(extent, position, [left, right], &["&", "|", "^"]);
                    self.add(extent, ConstructKind::Arithmetic { symbol, loose });
                    self.constant(extent, left, Seat::Left);
                    self.constant(extent, right, Seat::Right);
                }
                self.expression(left);
                self.expression(right);
            }
            Kind::Compare(_, left, right) => {
                if let Some((_, symbol)) = self.operator(extent, left, right) {
                    let types = &self.program.types;
                    let stride = types.pointee(left.ty).map(|target| types.size(target).unwrap_or(1));
                    self.add(extent, ConstructKind::Comparison { symbol, stride });
                    self.constant(extent, left, Seat::Left);
                    self.constant(extent, right, Seat::Right);
                }
                self.expression(left);
                self.expression(right);
            }
            Kind::And(left, right) | Kind::Or(left, right) => {
                if let Some((position, symbol)) = self.operator(extent, left, right) {
                    let loose = self.loose(extent, position, [left, right], &["&&", "||"]);
                    let last = [left, right].map(|operand| self.last_leaf(operand));
                    self.add(extent, ConstructKind::Logical { symbol, loose, last });
                }
                self.condition(left);
                self.condition(right);
            }
            Kind::Distance(left, right) => [left, right].into_iter().for_each(|side| self.expression(side)),
            Kind::Conditional(parts) => {
                self.condition(&parts[0]);
                for arm in &parts[1..] {
                    self.constant(arm.extent, arm, Seat::Value);
                    self.expression(arm);
                }
            }
            Kind::Sequence(statements, last) => {
                statements.iter().for_each(|statement| self.statement(statement));
                self.expression(last);
            }
            Kind::Assign(target, value) => {
                self.constant(target.extent, value, Seat::Value);
                self.expression(target);
                self.expression(value);
            }
            Kind::Update(update) => {
                let is_step = update.operand.extent == extent;
                let symbol = match is_step {
                    true if update.gives_old_value => self.symbol(extent.end - 1),
                    true => self.symbol(extent.start),
                    false => self.operator(extent, &update.target, &update.operand).map(|(_, symbol)| symbol),
                };
                if let Some(symbol) = symbol {
                    self.add(extent, ConstructKind::Arithmetic { symbol, loose: Vec::new() });
                }
                if !is_step {
                    self.constant(extent, &update.operand, Seat::Right);
                    self.expression(&update.operand);
                }
                self.expression(&update.target);
            }
            Kind::Call(call) => {
                self.expression(&call.callee);
                for (position, argument) in call.arguments.iter().enumerate() {
                    self.constant(extent, argument, Seat::Argument(position));
                    self.expression(argument);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, extent: Extent, kind: ConstructKind) {
        self.found.push(Construct { function: self.function, span: words::span(self.tokens, extent), kind });
    }

    fn constant(&mut self, user: Extent, value: &Expression, seat: Seat) {
        if let Some(bits) = value.constant().filter(|_| self.program.types.integer(value.ty).is_some())
            && let Some(text) = self.written(value.extent)
        {
            self.add(user, ConstructKind::Constant { text, bits, seat });
        }
    }

    fn written(&self, extent: Extent) -> Option<Span> {
        words::exact_span(self.tokens, extent, &self.program.files).filter(|span| span.file == FileId(0))
    }

    fn symbol(&self, position: usize) -> Option<Span> {
        let token = self.tokens.get(position).filter(|token| !token.is_from_macro && token.span.file == FileId(0))?;
        (self.program.words(token.span) == *token.text).then_some(token.span)
    }

    /// The token between two operands, and its position.
    fn operator(&self, whole: Extent, left: &Expression, right: &Expression) -> Option<(usize, Span)> {
        let position = (left.extent.end..right.extent.start).find(|&position| !self.tokens[position].is(")"))?;
        self.written(whole)?;
        Some((position, self.symbol(position)?))
    }

    /// Of the expression and its operands, those that touch an operator of this family with no parentheses between.
    /// They need parentheses if a mutant changes the operator's precedence.
    fn loose(&self, whole: Extent, operator: usize, operands: [&Expression; 2], family: &[&str]) -> Vec<Span> {
        let is_of_family = |position: usize| family.contains(&text_at(self.tokens, position));
        let is_loose = |operand: &&Expression| match &bare(operand).kind {
            Kind::Binary { left, right, .. } | Kind::And(left, right) | Kind::Or(left, right) => {
                (operand.extent.end == operator || operand.extent.start == operator + 1)
                    && (left.extent.end..right.extent.start).any(is_of_family)
            }
            _ => false,
        };
        let outer = (is_of_family(whole.start.wrapping_sub(1)) || is_of_family(whole.end)).then_some(whole);
        let extents = operands.into_iter().filter(is_loose).map(|operand| operand.extent).chain(outer);
        extents.map(|extent| words::span(self.tokens, extent)).collect()
    }

    fn last_leaf(&self, mut operand: &Expression) -> Leaf {
        let mut is_negated = false;
        loop {
            match &bare(operand).kind {
                Kind::Not(inner) => (operand, is_negated) = (inner, !is_negated),
                Kind::And(_, right) | Kind::Or(_, right) => operand = right,
                _ => return Leaf { span: words::span(self.tokens, bare(operand).extent), is_negated },
            }
        }
    }
}

fn bare(mut expression: &Expression) -> &Expression {
    while let Kind::Convert(inner) = &expression.kind {
        expression = inner;
    }
    expression
}
