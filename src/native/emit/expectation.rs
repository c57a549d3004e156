//! Writes the statements that compare what a call did with what the table expects.

use super::input::SHORTEST_TABLE;
use super::lvalue::{Lvalue, element_type, is_array};
use super::question::Form;
use super::spelling::{declare, precision, style};
use super::test::{RESULT_LABEL, TestWriter};
use super::text::{field, operand};
use crate::table::{Check, CheckKind, Condition, Expectation, Expression, Input, Pattern, Run, Stream, Value};
use dtl_ir::{Domain, TypeKind};

impl TestWriter<'_, '_> {
    pub fn check(&mut self, check: &Check) {
        match &check.kind {
            CheckKind::Matches { subject, expected } => self.check_expression(subject, expected),
            CheckKind::Compares { left, whole, .. } => self.check_comparison(check, left, whole),
            CheckKind::Prints { stream, expected } => {
                let descriptor = if *stream == Stream::Output { 1 } else { 2 };
                if let Pattern::Text(text) = &expected.pattern {
                    self.code.line(format!("dtl_check_output({descriptor}, {}, {});", self.text(text), text.len()));
                } else if matches!(expected.pattern, Pattern::Unknown) && self.emitter.is_observing {
                    let question = self.ask(expected.ty, Form::Output, Some(expected.location));
                    self.code.line(format!("dtl_observe_output({question}, {descriptor});"));
                }
            }
            CheckKind::Writes { place, expected } => self.check_writes(place, expected),
        }
    }

    pub fn condition(&mut self, condition: &Condition) {
        let (words, test) = (self.text(field(&condition.words)), self.expression(&condition.test));
        self.code.line(format!("dtl_check_condition({}, {words}, !!({test}));", condition.location.line));
    }

    /// Whether an expectation leads to any code.
    pub fn has_work(&self, expected: &Expectation) -> bool {
        expected.states_something() || (self.emitter.is_observing && expected.is_pending())
    }

    fn check_expression(&mut self, subject: &Expression, expected: &Expectation) {
        if !self.has_work(expected) {
            return;
        }
        let place = self.place(subject);
        let is_read_once = self.types.scalar(place.ty).is_some()
            && matches!(expected.pattern, Pattern::Equal(_) | Pattern::Near { .. });
        // A parameter is checked in place. The recorder would take a copy of it for another pointer to its object.
        let is_lvalue = subject.compiled.place.is_some() || subject.uses().any(|used| used.name == subject.text);
        if is_read_once || place.field.is_some() || (is_lvalue && !place.text.contains('(')) {
            return self.expect(&place, expected);
        }
        // The subject may call a function, so it is evaluated once.
        self.code.open("{");
        let copy = if is_lvalue || is_array(self.types, place.ty) {
            self.code.line(format!("__auto_type dtl_subject = &({});", place.text));
            Lvalue { text: "*dtl_subject".to_owned(), address: Some("dtl_subject".to_owned()), ..place }
        } else {
            self.code.line(format!("__auto_type dtl_subject = {};", place.text));
            Lvalue { text: "dtl_subject".to_owned(), ..place }
        };
        self.expect(&copy, expected);
        self.code.close("}");
    }

    fn check_comparison(&mut self, check: &Check, left: &Expression, whole: &Expression) {
        let (types, actual) = (self.types, self.place(left));
        let words = self.words(check.location);
        let wanted = self.text(words.strip_prefix(actual.label.as_str()).unwrap_or(&words).trim());
        let arguments = format!("{}, {wanted}, {}", self.text(&actual.label), actual.text);
        self.code.open(format!("if (!({}))", self.expression(whole)));
        self.code.end(match types.scalar(actual.ty).filter(|_| left.text != whole.text).map(|scalar| scalar.domain) {
            Some(Domain::Float) => format!("dtl_fail_float({arguments}, {});", precision(types, actual.ty)),
            Some(Domain::Signed | Domain::Unsigned) => {
                format!("dtl_fail_integer({arguments}, {});", style(types, actual.ty, words.contains("0x")))
            }
            _ => format!("dtl_check_condition({}, {}, 0);", check.location.line, self.text(&words)),
        });
    }

    fn check_writes(&mut self, place: &Expression, expected: &Expectation) {
        let (ty, register) = (place.compiled.ty, self.watched(place));
        let label = format!("$writes({})", self.words(place.location));
        match &expected.pattern {
            Pattern::Unknown if self.emitter.is_observing => {
                let (question, size) = (self.ask(ty, Form::Writes, Some(expected.location)), self.size(ty));
                self.code.open("{");
                self.code.line(format!("dtl_size dtl_count; void *dtl_log = dtl_written({register}, &dtl_count);"));
                self.code.line(format!("dtl_observe({question}, dtl_log, dtl_count * {size});"));
                self.code.close("}");
            }
            Pattern::Elements(runs) => {
                let count: u64 = runs.iter().map(|run| run.count).sum();
                let (subject, words) = (self.text(&label), self.text(self.words(expected.location)));
                self.code.open("{");
                self.code.line(format!("void *dtl_log = dtl_check_writes({subject}, {register}, {count}, {words});"));
                self.code.open("if (dtl_log) {");
                let log = Lvalue { is_typed: false, ..Lvalue::new("dtl_log", ty, label) };
                self.expect_elements(&log, expected, runs);
                self.code.close("}");
                self.code.close("}");
            }
            _ => {}
        }
    }

    pub fn expect(&mut self, place: &Lvalue, expected: &Expectation) {
        if !self.has_work(expected) {
            return;
        }
        let types = self.types;
        let is_pointer = types.pointee(place.ty).is_some();
        if types.scalar(place.ty).is_none()
            && types.scalar(expected.ty).is_some()
            && types.pointee(expected.ty).is_none()
        {
            // `buffer = 5 as int` reads the aggregate's first bytes.
            return self.expect(&place.viewed(types, expected.ty), expected);
        }
        match &expected.pattern {
            Pattern::Anything => {}
            Pattern::Unknown if is_pointer && types.scalar(expected.ty).is_none() => {
                self.unless_null(place, |writer| writer.observe(&place.target(types, expected.ty, 0), expected));
            }
            Pattern::Unknown => self.observe(place, expected),
            Pattern::Equal(value) => self.expect_equal(place, expected, value),
            Pattern::Near { value, tolerance } => {
                let (value, tolerance) = (self.scalar(value), self.scalar(tolerance));
                let precision = precision(types, expected.ty);
                let subject = self.subject(place);
                self.code
                    .line(format!("dtl_check_near({subject}, {}, {value}, {tolerance}, {precision});", place.text));
            }
            Pattern::Text(text) => {
                let room =
                    [expected.ty, place.ty].into_iter().filter(|&ty| is_array(types, ty)).find_map(|ty| types.size(ty));
                // A text that is longer than its array lies in a flexible member such as `data[1]`.
                let room = room.filter(|&room| room >= text.len() as u64);
                let arguments = format!("{}, {}, {}", self.subject(place), place.elements(types), room.unwrap_or(0));
                self.code.line(format!("dtl_check_text({arguments}, {}, {});", self.text(text), text.len()));
            }
            Pattern::Elements(runs) if is_pointer => {
                self.unless_null(place, |writer| writer.expect_elements(place, expected, runs));
            }
            Pattern::Elements(runs) if is_array(types, place.ty) => self.expect_elements(place, expected, runs),
            Pattern::Elements(runs) => self.expect_elements(&place.viewed(types, expected.ty), expected, runs),
            Pattern::Members(members) => {
                let place = place.viewed(types, expected.ty);
                for (member, expected) in members {
                    self.expect(&place.member(self.unit, member), expected);
                }
            }
            Pattern::Pointee(target) if !is_pointer => self.expect(&place.viewed(types, target.ty), target),
            Pattern::Pointee(target) if !self.has_work(target) => {
                self.code.line(format!(
                    "dtl_check_not_null({}, (const void *){});",
                    self.subject(place),
                    operand(&place.text)
                ));
            }
            Pattern::Pointee(target) => {
                self.unless_null(place, |writer| writer.expect(&place.target(types, target.ty, 0), target));
            }
        }
    }

    fn unless_null(&mut self, pointer: &Lvalue, write: impl FnOnce(&mut Self)) {
        self.code.open(format!("if (dtl_check_not_null({}, {})) {{", self.subject(pointer), pointer.text));
        write(self);
        self.code.close("}");
    }

    fn expect_elements(&mut self, place: &Lvalue, whole: &Expectation, runs: &[Run<Expectation>]) {
        let types = self.types;
        if let [Run { element: Expectation { ty, pattern: Pattern::Unknown, .. }, count }] = runs
            && self.emitter.is_observing
        {
            return self.observe_list(place, *ty, *count, whole.location);
        }
        let literals: Option<Vec<&Value>> = runs
            .iter()
            .map(|run| match &run.element.pattern {
                Pattern::Equal(value @ Value { input: Input::Zero | Input::Bits(_), ty }) if run.count == 1 => {
                    types.integer(*ty).map(|_| value)
                }
                _ => None,
            })
            .collect();
        if let Some(values) = literals.filter(|values| values.len() >= SHORTEST_TABLE) {
            let (ty, count, table) = (values[0].ty, values.len(), self.table(values.iter().copied()));
            let (size, style) = (self.size(ty), style(types, ty, self.words(whole.location).contains("0x")));
            let (subject, actual) = (self.subject(place), place.elements(types));
            return self
                .code
                .line(format!("dtl_check_integers({subject}, {actual}, {table}, {count}, {size}, {style});"));
        }
        let mut first = 0;
        for run in runs {
            if self.has_work(&run.element) {
                let expect = |writer: &mut Self, element: &Lvalue| writer.expect(element, &run.element);
                self.each_element(place, run.element.ty, first..first + run.count, expect);
            }
            first += run.count;
        }
    }

    fn expect_equal(&mut self, place: &Lvalue, expected: &Expectation, value: &Value) {
        let (types, words) = (self.types, self.words(expected.location));
        let is_literal = !matches!(value.input, Input::Expression(_));
        if types.scalar(expected.ty).is_some() {
            // Without a prototype, an argument may be wider than the table's value. A cast would hide part of it.
            let is_wider = types.scalar(place.ty).zip(types.scalar(expected.ty)).is_some_and(|(actual, wanted)| {
                actual.domain == Domain::Float || (actual.width > wanted.width && actual.domain != Domain::Pointer)
            });
            let actual = match is_wider || types.same(place.ty, expected.ty) || types.pointee(expected.ty).is_some() {
                true => place.clone(),
                false => {
                    let text = format!("({})({})", declare(types, expected.ty, ""), place.text);
                    Lvalue::new(text, expected.ty, place.label.clone())
                }
            };
            return self.compare_scalars(&actual, &self.scalar(value), &words, is_literal);
        }
        // The checker has taken structs and arrays apart, so this is a type such as __int128, which only C can compare.
        let (words, left) = (self.text(format!("{} = {words}", place.label)), operand(&place.text));
        let right = operand(&self.scalar(value));
        self.code.line(format!("dtl_check_condition({}, {words}, {left} == {right});", self.line));
    }

    fn compare_scalars(&mut self, actual: &Lvalue, expected: &str, words: &str, is_literal: bool) {
        let (types, subject, text) = (self.types, self.subject(actual), &actual.text);
        let line = match types.kind(actual.ty) {
            TypeKind::Float(_) => {
                format!("dtl_check_float({subject}, {text}, {expected}, {});", precision(types, actual.ty))
            }
            TypeKind::Enum(id) => {
                if !self.emitter.enums.contains(id) {
                    self.emitter.enums.push(*id);
                }
                // A constant has the type int, whatever the type of its enum.
                let expected = format!("({}){}", types.enums[id.index()].underlying.name(), operand(expected));
                format!("dtl_check_enum({subject}, {text}, {expected}, dtl_enum_{});", id.0)
            }
            TypeKind::Integer(_) => {
                let style = style(types, actual.ty, words.starts_with("0x"));
                let words = if is_literal { "0".to_owned() } else { self.text(words) };
                format!("dtl_check_integer({subject}, {text}, {expected}, {style}, {words});")
            }
            _ => {
                let is_code = element_type(types, actual.ty).is_some_and(|target| types.function(target).is_some());
                let cast = |text: &str| if is_code { format!("(void *){}", operand(text)) } else { text.to_owned() };
                format!("dtl_check_pointer({subject}, {}, {}, {});", cast(text), cast(expected), self.text(words))
            }
        };
        self.code.line(line);
    }

    /// A failure of the result as a whole names no subject.
    fn subject(&self, place: &Lvalue) -> String {
        if place.label == RESULT_LABEL { "0".to_owned() } else { self.text(field(&place.label)) }
    }
}
