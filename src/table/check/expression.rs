//! Turns the C expressions of a table into C text, and has the front end compile that.

use std::fmt::Write;

use dtl_grammar::{self as syntax, ExpressionKind as Kind, Span, UnaryOperator};

use super::{Checker, Role, all, suggestion};
use crate::table::{Expression, Named, Snapshot, migrate};
use dtl_c::ExpressionError;
use dtl_diagnostic::nearest;
use dtl_ir::{FloatKind, Origin, TypeId, TypeKind, address};

/// `$len(p)` calls this function of the interpreter, which gives the bytes from a pointer to the end of its object.
const BYTES_AT: &str = "__dtl_length";

/// `$freed` and `$crc32`. The interpreter and the runtime both have these functions.
pub(super) const IS_FREED: &str = "__dtl_freed";
const CRC32: &str = "__dtl_crc32";

/// The name of `$result` in C text.
pub(super) const RESULT: &str = "dtl_result";

/// Each with where it may stand.
pub const BUILTINS: [(&str, &str); 25] = [
    ("any_order", "write `then $any_order(first(1), second(2))`"),
    ("argument", "`$argument(1)` is a stub's first argument, in a callback: `given each() do $argument(1)(7)`"),
    ("calloc", "write `given function() = $calloc`"),
    ("crc32", "write `$crc32(pointer, bytes)`"),
    ("file", "`$file(\"path\")` is an input for a pointer to bytes, or for an array of them"),
    ("fill", "it is a whole argument of an answer: `given function($fill(&{ .buffer = [1] }))`"),
    ("freed", "write `$freed(pointer)`"),
    ("inf", "it is a number"),
    ("is", "it is a whole argument of an answer: `given function($is(1)) = 5`"),
    ("len", "`$len(pointer)` belongs in an `assume`"),
    ("locale", "write `given $locale = \"C.UTF-8\"`"),
    ("malloc", "write `given function() = $malloc`"),
    ("max", "it takes the type of its place, which must be a number"),
    ("min", "it takes the type of its place, which must be a number"),
    ("nan", "it is a number"),
    ("old", "`$old(expression)` belongs in a result, a check, an `ensure` or an `invariant`, and does not nest"),
    ("reads", "write `given $reads(register) = [...]`"),
    ("real", "write `given function() = $real`"),
    ("realloc", "write `given function() = $realloc`"),
    ("result", "it is known after a call that returns a value"),
    ("stderr", "write `then $stderr = \"text\"`"),
    ("stdout", "write `then $stdout = \"text\"`"),
    ("stop", "write `given function() = $stop`"),
    ("stub", "it is an input for a function pointer; elsewhere, name the parameter or place that holds it"),
    ("writes", "write `then $writes(register) = [...]`"),
];

/// The words of C text that may be identifiers.
pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}

/// The name that an expression is, plain or in backticks.
pub(super) fn name_of(expression: &syntax::Expression) -> Option<&str> {
    match &expression.bare().kind {
        Kind::Name(name) => Some(name),
        Kind::Verbatim(text) => identifiers(text).next().filter(|word| word.len() == text.trim().len()),
        _ => None,
    }
}

pub(super) fn is_builtin(expression: &syntax::Expression, name: &str) -> bool {
    matches!(&expression.bare().kind, Kind::Builtin(own) if own == name)
}

/// The operand of `$name(operand)`.
pub(super) fn builtin_operand<'a>(expression: &'a syntax::Expression, name: &str) -> Option<&'a syntax::Expression> {
    match &expression.kind {
        Kind::Call { callee, arguments } if is_builtin(callee, name) && arguments.len() == 1 => arguments.first(),
        _ => None,
    }
}

fn string_literal(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' | b'?' => text.extend(['\\', char::from(byte)]),
            b' '..=b'~' => text.push(char::from(byte)),
            _ => _ = write!(text, "\\{byte:03o}"),
        }
    }
    text + "\""
}

impl Checker<'_> {
    /// `context` is the type of the place where the value goes, for `$min` and `$max`.
    pub(super) fn compile(&mut self, expression: &syntax::Expression, context: Option<TypeId>) -> Option<Expression> {
        let text = self.c_text(expression, context)?;
        self.compile_text(text, expression.span)
    }

    pub(super) fn compile_text(&mut self, text: String, span: Span) -> Option<Expression> {
        let error = match self.try_compile(text, span) {
            Ok(expression) => return Some(expression),
            Err(error) => error,
        };
        let (culprit, hint) = match &error {
            ExpressionError::UnknownName { name, .. } if self.scope.broken.contains(name) => return None,
            ExpressionError::UnknownName { name, .. } => {
                self.miss(Some(name), span, migrate::Role::Other);
                let local = nearest(name, self.scope.names.iter().map(|own| own.named.name.as_str()));
                let otherwise = "a table sees parameters, `let`s, and the names known at the end of the unit";
                (Some(name), suggestion(local.or(error.nearest()), otherwise))
            }
            ExpressionError::UnknownMember { name, record, .. } => {
                self.miss(Some(name), span, migrate::Role::Member(record.clone()));
                (Some(name), suggestion(error.nearest(), "see the definition of the type for its members"))
            }
            ExpressionError::Unsupported(_) => {
                (None, "move it to a function in a file that `include` names".to_owned())
            }
            _ => (None, "this is read as a C expression at the end of the unit".to_owned()),
        };
        let span = culprit.and_then(|name| self.find_word(span, name)).unwrap_or(span);
        self.fail(span, error.to_string(), hint)
    }

    fn find_word(&self, span: Span, word: &str) -> Option<Span> {
        let text = self.table.text().get(span.range())?;
        let found = identifiers(text).find(|own| *own == word)?;
        let start = span.start + (found.as_ptr().addr() - text.as_ptr().addr());
        Some(Span::new(start, start + word.len()))
    }

    fn try_compile(&mut self, text: String, span: Span) -> Result<Expression, ExpressionError> {
        let words: Vec<&str> = identifiers(&text).collect();
        // A macro can use a name that the text does not show.
        let sees_all = words.iter().any(|word| *word != "NULL" && self.unit.is_macro(word));
        let mut scope: Vec<Named> = Vec::new();
        let visible = self.scope.names.iter().rev().map(|name| &name.named).filter(|named| !named.name.is_empty());
        for named in visible.filter(|named| sees_all || words.contains(&named.name.as_str())) {
            if scope.iter().all(|other| other.name != named.name) {
                scope.push(named.clone());
            }
        }
        scope.reverse();
        let binding =
            |named: &Named| dtl_c::Binding { name: named.name.clone(), ty: self.scope.type_of(named.binding) };
        let key = (text.clone(), scope.iter().map(binding).collect());
        let unit = &mut *self.unit;
        let compiled = self.compiled.entry(key).or_insert_with_key(|(text, bindings)| unit.expression(text, bindings));
        Ok(Expression { text, compiled: compiled.clone()?, scope, location: self.location(span) })
    }

    /// Compiles with no complaint, to find out what an expression is.
    pub(super) fn probe(&mut self, expression: &syntax::Expression) -> Option<Expression> {
        let (error_count, missing_count) = (self.errors.len(), self.notes.missing.len());
        let compiled = self.compile(expression, None);
        self.errors.truncate(error_count);
        self.notes.missing.truncate(missing_count);
        compiled
    }

    fn c_text(&mut self, expression: &syntax::Expression, context: Option<TypeId>) -> Option<String> {
        self.notice(expression, context);
        let span = expression.span;
        Some(match &expression.kind {
            Kind::Integer(_) | Kind::Float(_) => self.number_text(expression),
            Kind::Character(byte @ (b' '..=b'~')) if !matches!(byte, b'\'' | b'\\') => {
                format!("'{}'", char::from(*byte))
            }
            Kind::Character(byte) => format!("'\\{byte:o}'"),
            Kind::Text(bytes) => string_literal(bytes),
            Kind::WideText(_) => dtl_grammar::one_line(span.text(self.table.text())),
            Kind::Name(name) => self.name_text(name),
            Kind::Verbatim(text) => match name_of(expression) {
                Some(name) => self.name_text(name),
                None => format!("({})", self.verbatim_text(text)),
            },
            Kind::Builtin(name) => self.builtin_text(name, span, context)?,
            Kind::Parenthesized(inner) => format!("({})", self.c_text(inner, context)?),
            Kind::Unary(operator, operand) => {
                let gap = if matches!(operand.kind, Kind::Unary(inner, _) if inner == *operator) { " " } else { "" };
                format!("{}{gap}{}", operator.symbol(), self.c_text(operand, context)?)
            }
            Kind::Binary(operator, left, right) => {
                let mut side = |own: &syntax::Expression, other: &syntax::Expression| {
                    let has_limit = |value: &syntax::Expression| is_builtin(value, "min") || is_builtin(value, "max");
                    let takes_other =
                        operator.is_comparison() && (own.find(&has_limit).is_some() || self.is_asked_about(own));
                    let context = if takes_other { self.probe(other).map(|other| other.compiled.ty) } else { context };
                    self.c_text(own, context)
                };
                let (left, right) = (side(left, right), side(right, left));
                format!("{} {} {}", left?, operator.symbol(), right?)
            }
            Kind::Member { base, member, through_pointer } => {
                format!("{}{}{}", self.c_text(base, None)?, if *through_pointer { "->" } else { "." }, member.text)
            }
            Kind::Index { base, index } => format!("{}[{}]", self.c_text(base, None)?, self.c_text(index, None)?),
            Kind::Call { callee, arguments } => self.call_text(expression, callee, arguments)?,
            Kind::As { value, ty } => {
                let named = self.named_type(ty)?;
                format!("({})({})", ty.text, self.c_text(value, Some(named))?)
            }
            Kind::Pending => {
                return self.fail(
                    span,
                    "`?` cannot stand here",
                    "it stands for an expected value: `=> ?`, `place = ?`",
                );
            }
            Kind::Any => {
                return self.fail(span, "`_` cannot be part of an expression", "write the value that you mean");
            }
            Kind::Near { .. } => {
                return self.fail(span, "`+/-` cannot stand here", "it is for an expected number: `=> 3.14 +/- 0.01`");
            }
            Kind::Array(_) | Kind::Repeat { .. } | Kind::Braces(_) => {
                let message = format!("{} cannot be part of a C expression", self.quote(span));
                return self.fail(span, message, "name it with `let` first, or check it with `place = value`");
            }
        })
    }

    /// As the table spells it, so that it keeps the type that its base and suffix give it.
    pub(super) fn number_text(&self, number: &syntax::Expression) -> String {
        let text = self.table.text().get(number.span.range()).unwrap_or_default();
        match &number.kind {
            kind if dtl_grammar::number(text).as_ref() == Some(kind) => text.to_owned(),
            Kind::Float(value) => format!("{value:e}"),
            Kind::Integer(value) => value.to_string(),
            _ => String::new(),
        }
    }

    fn name_text(&self, name: &str) -> String {
        match (self.scope.find(name), name) {
            (Some(found), _) if found.role == Role::Variable => format!("{name}[0]"),
            (None, "true") => "1".to_owned(),
            (None, "false") => "0".to_owned(),
            (None, "NULL") if !self.unit.is_macro(name) => "((void *)0)".to_owned(),
            _ => name.to_owned(),
        }
    }

    /// C text as it is, but for the names that `name_text` spells otherwise.
    fn verbatim_text(&self, text: &str) -> String {
        let (mut result, mut copied) = (String::new(), 0);
        for word in identifiers(text) {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            let before = text[..start].trim_end();
            let is_member = before.ends_with('.') || before.ends_with("->");
            if !is_member && before.matches('"').count().is_multiple_of(2) {
                result += &text[copied..start];
                result += &self.name_text(word);
                copied = start + word.len();
            }
        }
        result + &text[copied..]
    }

    fn builtin_text(&mut self, name: &str, span: Span, context: Option<TypeId>) -> Option<String> {
        let text = match name {
            "inf" => Some("__builtin_inf()".to_owned()),
            "nan" => Some("__builtin_nan(\"\")".to_owned()),
            "result" => self.scope.find(RESULT).map(|_| RESULT.to_owned()),
            "min" | "max" => context.and_then(|ty| self.limit_text(ty, name == "max")),
            _ => None,
        };
        text.or_else(|| match BUILTINS.iter().find(|(own, _)| *own == name) {
            Some((_, usage)) => self.fail(span, format!("`${name}` has no meaning here"), *usage),
            None => {
                let near = nearest(name, BUILTINS.map(|(name, _)| name)).map(|name| format!("${name}"));
                let known = format!("there are ${}", BUILTINS.map(|(name, _)| name).join(", $"));
                self.fail(span, format!("unknown name `${name}`"), suggestion(near.as_deref(), &known))
            }
        })
    }

    fn limit_text(&self, ty: TypeId, is_highest: bool) -> Option<String> {
        if let TypeKind::Float(kind) = self.types().kind(ty) {
            let highest = match kind {
                FloatKind::Float => "__FLT_MAX__",
                FloatKind::Double => "__DBL_MAX__",
                FloatKind::LongDouble => "__LDBL_MAX__",
            };
            return Some(if is_highest { highest.to_owned() } else { format!("(-{highest})") });
        }
        let (integer, (lowest, highest)) = (self.types().integer(ty)?, self.limits(ty, None)?);
        let suffix = if integer.is_signed || integer.bytes < 4 { "" } else { "u" };
        Some(match is_highest {
            true => format!("{highest}{suffix}"),
            false if lowest < 0 => format!("(-{highest} - 1)"),
            false => format!("0{suffix}"),
        })
    }

    fn call_text(
        &mut self,
        call: &syntax::Expression,
        callee: &syntax::Expression,
        arguments: &[syntax::Expression],
    ) -> Option<String> {
        if let Some(operand) = builtin_operand(call, "old").filter(|_| self.scope.snapshots.is_some()) {
            return self.snapshot(operand);
        }
        if let Some(operand) = builtin_operand(call, "len").filter(|_| self.scope.allows_length) {
            let pointer = self.compile(operand, None)?;
            let ty = self.decayed(pointer.compiled.ty);
            let Some(target) = self.types().pointee(ty) else {
                return self.fail(operand.span, "`$len` needs a pointer", format!("this is {}", self.type_name(ty)));
            };
            return Some(format!("({BYTES_AT}({}) / {})", pointer.text, self.types().size(target).unwrap_or(1).max(1)));
        }
        if let Some(operand) = builtin_operand(call, "freed") {
            self.watches_heap = true;
            return Some(format!("{IS_FREED}({})", self.pointer_text(operand)?));
        }
        if let (true, [bytes, count]) = (is_builtin(callee, "crc32"), arguments) {
            return Some(format!("{CRC32}({}, {})", self.pointer_text(bytes)?, self.c_text(count, None)?));
        }
        if let Some(number) = builtin_operand(call, "argument").filter(|_| !self.scope.stub_parameters.is_empty()) {
            let position = self.count(number, "an argument's number", 1)? as usize - 1;
            return match self.scope.stub_parameters.get(position) {
                Some(Some(_)) => Some(super::answer::argument_name(position)),
                _ => self.fail(number.span, "the stub has no number or pointer there", "arguments count from 1"),
            };
        }
        // Left to C, a slip in this name would declare a new function.
        let parameters = match name_of(callee) {
            Some(name) if self.scope.find(name).is_none() && !self.is_called_otherwise(name) => {
                let hint = "a check can call what the unit or an `include` file declares";
                let function = self.function_named(name, callee.span, hint)?;
                self.unit.program.signature(function).parameters.clone()
            }
            _ => Vec::new(),
        };
        let callee = self.c_text(callee, None)?;
        let texts =
            arguments.iter().enumerate().map(|(at, argument)| self.c_text(argument, parameters.get(at).copied()));
        Some(format!("{callee}({})", all(texts)?.join(", ")))
    }

    fn pointer_text(&mut self, operand: &syntax::Expression) -> Option<String> {
        let pointer = self.compile(operand, None)?;
        let ty = self.decayed(pointer.compiled.ty);
        match self.types().pointee(ty) {
            Some(_) => Some(pointer.text),
            None => self.fail(operand.span, "a pointer is needed here", format!("this is {}", self.type_name(ty))),
        }
    }

    /// Whether `name(...)` is C although no function has that name.
    pub(super) fn is_called_otherwise(&mut self, name: &str) -> bool {
        matches!(name, "sizeof" | "_Alignof")
            || name.starts_with("__")
            || self.unit.is_macro(name)
            || self.unit.variable(name).is_some()
    }

    /// Has the operand copied before the call, and gives the name of the copy.
    fn snapshot(&mut self, operand: &syntax::Expression) -> Option<String> {
        let snapshots = self.scope.snapshots.take();
        let result = self.scope.names.iter().position(|name| name.named.name == RESULT);
        let result = result.map(|position| self.scope.names.remove(position));
        let value = self.compile(operand, None);
        self.scope.names.extend(result);
        self.scope.snapshots = snapshots;
        let value = value?;
        if let Some(same) = self.scope.snapshots.iter().flatten().find(|other| other.value.text == value.text) {
            return Some(self.scope.bindings[same.binding.index()].name.clone());
        }
        let is_array = self.element_of(value.compiled.ty).is_some() && self.types().size(value.compiled.ty).is_some();
        let ty = if is_array { value.compiled.ty } else { self.decayed(value.compiled.ty) };
        if self.types().size(ty).is_none() {
            return self.fail(operand.span, "`$old` cannot copy this", format!("{} has no size", self.type_name(ty)));
        }
        let name = format!("dtl_old_{}", self.scope.bindings.len());
        let binding = self.scope.allocate(&name, ty);
        self.scope.reveal(binding, Role::Value);
        self.scope.snapshots.get_or_insert_default().push(Snapshot { binding, value });
        Some(name)
    }

    /// An expression that is true or false.
    pub(super) fn test(&mut self, expression: &syntax::Expression) -> Option<Expression> {
        let test = self.compile(expression, None)?;
        let ty = self.decayed(test.compiled.ty);
        if self.types().scalar(ty).is_none() {
            let message = format!("{} is neither true nor false", self.quote(expression.span));
            return self.fail(expression.span, message, format!("it is {}", self.type_name(ty)));
        }
        Some(test)
    }

    /// An lvalue that a test may store to.
    pub(super) fn place(&mut self, expression: &syntax::Expression) -> Option<Expression> {
        let (place, span) = (self.compile(expression, None)?, expression.span);
        let refusal = |checker: &Self| format!("{} cannot be set", checker.quote(span));
        let Some(target) = &place.compiled.place else {
            let hint = match name_of(expression).and_then(|name| self.scope.find(name)) {
                Some(_) => "a parameter gets its value among the arguments",
                None => "a place is a variable, a member, an element, or what a pointer points at",
            };
            return self.fail(span, refusal(self), hint);
        };
        let variable = target.constant_address.and_then(|at| address::object(at).checked_sub(1));
        let variable = variable.and_then(|index| self.unit.program.variables.get(index as usize));
        if variable.is_some_and(|variable| variable.is_read_only && variable.origin != Origin::Undefined) {
            return self.fail(span, refusal(self), "it is `const`");
        }
        self.require_mapped(&place, span)?;
        Some(place)
    }

    /// Refuses a place at a fixed address that no `map` covers.
    pub(super) fn require_mapped(&mut self, place: &Expression, span: Span) -> Option<()> {
        match place.compiled.place.as_ref().and_then(|place| place.constant_address) {
            Some(at) if address::object(at) == 0 && !self.is_mapped(at) => {
                let hint = format!("put `map {:#x}, 0x1000` at the top of the table", at & !0xFFF);
                self.fail(span, format!("{} is at {at:#x}, which is in no `map`", self.quote(span)), hint)
            }
            _ => Some(()),
        }
    }

    pub(super) fn is_mapped(&self, at: u64) -> bool {
        self.maps.iter().any(|map| (map.address..map.address + map.size).contains(&at))
    }

    /// Whether a value makes an object of its own and points into it.
    pub(super) fn is_fresh(&mut self, value: &syntax::Expression) -> bool {
        use syntax::BinaryOperator::{Add, Subtract};
        match &value.bare().kind {
            Kind::Text(_) | Kind::WideText(_) | Kind::Array(_) | Kind::Repeat { .. } => true,
            Kind::Call { .. } => super::file::file_arguments(value).is_some(),
            Kind::As { value, .. } => matches!(value.kind, Kind::Any | Kind::Braces(_)) || self.is_fresh(value),
            Kind::Binary(Add | Subtract, left, _) => self.is_fresh(left),
            Kind::Unary(UnaryOperator::AddressOf, operand) => {
                super::value::whole_of(value).is_some() || !self.has_address(operand)
            }
            _ => false,
        }
    }

    /// Whether `&operand` is C's operator.
    fn has_address(&mut self, operand: &syntax::Expression) -> bool {
        match &operand.bare().kind {
            Kind::Name(_) | Kind::Verbatim(_) | Kind::Call { .. } => self.probe(operand).is_none_or(|operand| {
                operand.compiled.place.is_some() || self.types().function(operand.compiled.ty).is_some()
            }),
            Kind::Member { .. } | Kind::Index { .. } | Kind::Unary(UnaryOperator::Dereference, _) => true,
            _ => false,
        }
    }
}
