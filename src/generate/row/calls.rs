//! The checks of the calls that a step makes to stubs, with their arguments.

use dtl_grammar::{Clause, Expression, ExpressionKind, Field};

use super::Writer;
use super::names::Base;
use crate::search::input::{CallRecord, ObjectId, SENT_LIMIT, Sent, StubRole, Way, text_at};
use dtl_ir::{FunctionId, Origin, Rank, TypeId, VariableId, VariableScope, address};
use dtl_vm::memory::ObjectKind;
use dtl_vm::{ArgumentType, LOWEST_DEVICE_ADDRESS};

/// With more calls than this, those of one function in a row are only counted. With more such runs, the row says that
/// it leaves them out.
const CALL_LIMIT: usize = 64;

type Passed = [(ArgumentType, u64)];

impl Writer<'_> {
    /// The checks of a step that only prepares the last one: its calls, if it calls a stub that no other step does.
    pub fn checks_on_the_way(&self, step: usize) -> Vec<Clause> {
        let is_shared = |call: &CallRecord| {
            self.log.calls.iter().any(|other| other.callee == call.callee && other.step != call.step)
        };
        let has_own_call = self.calls(step).any(|call| call.is_listed && !is_shared(call));
        if has_own_call && self.input.steps[step].times == 1 && !self.input.is_genuine {
            self.call_checks(step)
        } else {
            Vec::new()
        }
    }

    pub(super) fn calls_of(
        &self,
        step: usize,
        callee: FunctionId,
    ) -> impl Iterator<Item = (&CallRecord, &Passed)> + Clone {
        let calls = self.log.calls.iter().zip(self.log.arguments.iter().map(Vec::as_slice));
        calls.filter(move |(call, _)| (call.step as usize, call.callee) == (step, callee))
    }

    /// Whether the stub's answers are chosen by its arguments, so that the order of its calls does not matter.
    pub(super) fn answers_by_argument(&self, step: usize, callee: FunctionId) -> bool {
        let can_tell = |(call, passed): (&CallRecord, &Passed)| {
            matches!(call.role, StubRole::Reader(_))
                && passed.iter().all(|&argument| self.condition(step, argument).is_some())
        };
        !self.log.has_more_calls && self.calls_of(step, callee).all(can_tell)
    }

    /// What `$is` compares an argument with.
    pub(super) fn condition(&self, step: usize, (argument, bits): (ArgumentType, u64)) -> Option<Expression> {
        match self.types.pointee(argument.ty) {
            None => Some(self.number(argument.ty, self.types.scalar(argument.ty)?, bits)),
            Some(_) if bits == 0 => Some(self.zero(argument.ty)),
            Some(_) => self.parameter_at(step, bits).filter(|_| address::offset(bits) == 0),
        }
    }

    /// The parameter of the step that points into the same input as this pointer.
    fn parameter_at(&self, step: usize, pointer: u64) -> Option<Expression> {
        let (call, block) = (&self.input.steps[step], address::object(pointer));
        let points_there = |&holder| {
            self.leaves(holder)
                .iter()
                .any(|leaf| self.input.pointer(leaf).is_some() && address::object(leaf.bits) == block)
        };
        let holder = call
            .arguments
            .iter()
            .find(|&holder| self.types.pointee(self.input.object(*holder).element).is_some() && points_there(holder))?;
        match &self.names.objects.get(holder)?.base {
            Some(Base::Whole(name, _)) if block != 0 => Some(name.clone()),
            _ => None,
        }
    }

    pub(super) fn call_checks(&self, step: usize) -> Vec<Clause> {
        let mut callees: Vec<FunctionId> = self.calls(step).map(|call| call.callee).collect();
        callees.sort_unstable();
        callees.dedup();
        callees.retain(|&callee| {
            self.calls_of(step, callee).all(|(call, _)| call.is_listed) && !self.answers_by_argument(step, callee)
        });
        let calls = self
            .log
            .calls
            .iter()
            .zip(&self.log.arguments)
            .filter(|(call, _)| call.step as usize == step && callees.contains(&call.callee));
        let named: Vec<_> =
            calls.filter_map(|(call, arguments)| Some((self.callee_name(call.callee)?, call, arguments))).collect();
        let runs: Vec<Clause> =
            named.chunk_by(|left, right| left.0 == right.0).map(|run| called(run[0].0.clone(), run.len())).collect();
        if self.log.has_more_calls || named.len() > CALL_LIMIT {
            self.leaves_out.set(
                self.log.has_more_calls
                    || runs.len() > CALL_LIMIT
                    || named.iter().any(|(.., passed)| !passed.is_empty()),
            );
            return match named.first().filter(|_| runs.len() > CALL_LIMIT) {
                _ if self.log.has_more_calls => Vec::new(),
                Some((first, ..)) => {
                    vec![called(first.clone(), named.iter().filter(|(name, ..)| name == first).count())]
                }
                None => runs,
            };
        }
        let listed: Vec<_> = named
            .iter()
            .map(|(name, call, arguments)| {
                let questions = self.call_arguments(call, arguments);
                let asked =
                    questions.iter().zip(arguments.iter()).filter(|(question, _)| question.kind != ExpressionKind::Any);
                // What lies behind a pointer may differ from call to call, but not the pointer to an input.
                let value = |(question, &(argument, bits)): (&Expression, &(ArgumentType, u64))| {
                    let is_steady = self.types.pointee(argument.ty).is_none_or(|target| {
                        bits == 0 || self.types.integer(target).is_none() && self.parameter_holds(step, bits)
                    });
                    (question.kind == ExpressionKind::Pending && self.types.scalar(argument.ty).is_some() && is_steady)
                        .then_some(bits)
                };
                let values: Option<Vec<u64>> = asked.map(value).collect();
                (name, questions, values)
            })
            .collect();
        let runs = listed.chunk_by(|left, right| left == right && left.2.is_some());
        runs.map(|run| Clause::of(run[0].0.clone().call(run[0].1.clone())).repeated(run.len())).collect()
    }

    /// A `?` for each argument that a row can tell from another, and `_` for a buffer that the stub is to fill.
    fn call_arguments(&self, call: &CallRecord, arguments: &Passed) -> Vec<Expression> {
        let callee = self.program.functions.get(call.callee.index());
        let lacks_prototype = callee.is_some() && !self.program.signature(call.callee).has_prototype;
        let expectation = |(position, &(argument, _)): (usize, &(ArgumentType, u64))| {
            // Where no prototype gives it a type, a `?` is read as an `int`.
            let is_int = self.types.integer(argument.ty).is_some_and(|own| own.rank == Rank::Int && own.is_signed);
            let question = match self.types.pointee(argument.ty) {
                Some(target) => self.pointer_argument(call, arguments, position, target),
                None => (self.types.scalar(argument.ty).is_some()
                    || !argument.is_extra && self.is_small_struct(argument.ty))
                .then(Expression::pending),
            };
            match question {
                _ if argument.is_extra && !self.types.can_be_named(argument.ty) => Expression::any(),
                Some(question) if argument.is_extra && !(lacks_prototype && is_int) => {
                    question.cast(self.types.name(argument.ty))
                }
                None if argument.is_extra && self.types.scalar(argument.ty).is_some() => {
                    Expression::any().cast(self.types.name(argument.ty))
                }
                question => question.unwrap_or_else(Expression::any),
            }
        };
        let mut expectations: Vec<Expression> = arguments.iter().enumerate().map(expectation).collect();
        let is_any = |last: &mut Expression| {
            matches!(&last.kind, ExpressionKind::Any)
                || matches!(&last.kind, ExpressionKind::As { value, .. } if value.kind == ExpressionKind::Any)
        };
        while expectations.pop_if(is_any).is_some() {}
        expectations
    }

    fn pointer_argument(
        &self,
        call: &CallRecord,
        arguments: &Passed,
        position: usize,
        target: TypeId,
    ) -> Option<Expression> {
        let ((argument, bits), machine) = (arguments[position], &self.runner.machine);
        if let Some(function) = address::function(bits) {
            let function = self.program.functions.get(function.index());
            self.is_internal.set(self.is_internal.get() || function.is_some_and(|own| own.is_static));
            return (function.is_some() || self.parameter_holds(call.step as usize, bits)).then(Expression::pending);
        } else if address::object(bits) == 0 {
            return (bits == 0 || bits >= LOWEST_DEVICE_ADDRESS).then(Expression::pending);
        }
        let answer = self.input.steps[call.step as usize].answers(call.callee).get(call.number as usize);
        let is_read_back = |(way, object): &(Way, Option<ObjectId>)| {
            way.position as usize == position && object.is_some_and(|object| !self.leaves(object).is_empty())
        };
        if let Some(message) = self.log.messages.get(&(call.step, call.callee, call.number, position))
            && !(message.may_be_output && answer.is_some_and(|answer| answer.writes.iter().any(is_read_back)))
            && message
                .ty
                .is_none_or(|ty| !self.runner.schema().interface.is_private(self.types, ty) || self.shows_insides)
        {
            let cast = message.ty.map(|ty| self.types.declaration(ty, "*"));
            return Some(cast.into_iter().fold(self.question_of_sent(&message.sent), Expression::cast));
        }
        // Many drivers take the data to send through a pointer that is not `const`.
        let is_filled_by_unit = call.writable >> position.min(31) & 1 == 1
            && !answer.is_some_and(|answer| answer.writes.iter().any(|(way, _)| way.position as usize == position))
            && !self.log.regions.iter().any(|region| region.memory == address::object(bits));
        let is_literal =
            machine.memory.object(address::object(bits)).is_some_and(|own| own.kind == ObjectKind::Constant);
        let is_sent = self.types.get(target).is_const || is_filled_by_unit || is_literal;
        let mut later = arguments[position..].iter().skip_while(|(next, _)| self.types.pointee(next.ty).is_some());
        let length = later.next().filter(|(next, length)| {
            self.types.integer(next.ty).is_some() && (1..=SENT_LIMIT).contains(length) && !argument.is_extra
        });
        let (length, rank) =
            (length.map(|&(_, length)| length), self.types.integer(target).map(|integer| integer.rank));
        let holds_bytes = argument.pointee.is_some_and(|element| self.types.size(element) == Some(1));
        let variable = self.program.variables.get(VariableId(address::object(bits) - 1).index());
        let has_name = self.parameter_at(call.step as usize, bits).is_some()
            || variable.is_some_and(|own| {
                own.scope == VariableScope::File
                    && !own.is_static
                    && !matches!(own.origin, Origin::Model | Origin::Linked)
            });
        match (rank, length) {
            (Some(Rank::PlainChar), None) if is_sent || argument.is_extra && text_at(machine, bits).is_some() => {
                Some(Expression::pending())
            }
            (Some(Rank::PlainChar), _) if is_literal || self.types.get(target).is_const => Some(Expression::pending()),
            (Some(_), Some(length)) if is_sent => Some(Expression::pending().repeated(length)),
            (None, Some(length)) if is_sent && self.types.is_void(target) && holds_bytes => {
                Some(Expression::pending().repeated(length))
            }
            _ if has_name => Some(Expression::pending()),
            _ if self.types.get(target).is_const
                && !argument.is_extra
                && self.types.scalar(target).is_some()
                && self.types.pointee(target).is_none() =>
            {
                Some(Expression::pending().address())
            }
            _ => None,
        }
    }

    fn question_of_sent(&self, sent: &Sent) -> Expression {
        let question = |sent| self.question_of_sent(sent);
        match sent {
            Sent::Whole => Expression::pending(),
            Sent::Nothing => Expression::any(),
            Sent::Callback => {
                self.is_internal.set(true);
                Expression::pending()
            }
            Sent::Members(members) => {
                Expression::braces(members.iter().map(|(name, sent)| Field::named(name, question(sent))).collect())
            }
            Sent::Elements(all) if all.iter().all(|sent| *sent == Sent::Whole) => {
                Expression::pending().repeated(all.len() as u64)
            }
            Sent::Elements(all) => Expression::array(all.iter().map(question).collect()),
            Sent::Pointee(sent) => question(sent).address(),
        }
    }

    fn parameter_holds(&self, step: usize, bits: u64) -> bool {
        self.input.steps[step].arguments.iter().any(|&holder| self.leaves(holder).iter().any(|leaf| leaf.bits == bits))
    }
}

/// `stub() times N`.
pub fn called(stub: Expression, times: usize) -> Clause {
    Clause::of(stub.call(Vec::new())).repeated(times)
}
