//! A whole program: the unit, its linked sources and the library models that they use.

use std::path::PathBuf;

use dtl_diagnostic::{Diagnostic, Source};

use super::{
    Attributes, Body, Condition, ConditionId, Construct, Decision, FunctionType, Goal, GoalId, GoalKind, Junction,
    TypeId, Types, Windows, typed_index,
};

typed_index!(
    #[derive(serde::Serialize, serde::Deserialize)]
    FunctionId
);
typed_index!(VariableId);
typed_index!(
    #[derive(serde::Serialize, serde::Deserialize)]
    FileId
);

/// Holds all that the unit's file defines. Of its headers, it holds only what that code uses.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub types: Types,
    /// The first is the unit.
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub goals: Vec<Goal>,
    pub conditions: Vec<Condition>,
    pub decisions: Vec<Decision>,
    pub junctions: Vec<Junction>,
    /// What mutants can edit in the unit's own functions.
    pub constructs: Vec<Construct>,
    pub start_up: StartUp,
    /// Those of the pointers in initial values.
    pub windows: Windows,
    /// Something at file scope could not be read. It may use any variable or function.
    pub has_unread_declaration: bool,
}

/// What happens before `main`. Once the interpreter has run it, initial values are those that it left behind.
#[derive(Clone, Debug, Default)]
pub struct StartUp {
    /// In the order in which they run.
    pub constructors: Vec<FunctionId>,
    /// The initial values that they replaced.
    pub earlier_values: Vec<(VariableId, Vec<u8>)>,
    /// The first of three variables for what `stdin`, `stdout` and `stderr` point to.
    pub first_stream: Option<VariableId>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Empty for a file whose words we never quote, such as a system header.
    pub text: String,
}

/// A place in a file as its author wrote it. What a macro expands to has the span of the macro's use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub file: FileId,
    /// From 1, like the column.
    pub line: u32,
    pub column: u32,
    /// Byte offsets into the file's text; equal where they are not known.
    pub start: u32,
    pub end: u32,
}

/// Who defines a function or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The file under test itself.
    Unit,
    /// A header that the unit includes.
    Header,
    /// A file named by a table's `include`.
    Included,
    /// A file named by a table's `link`.
    Linked,
    /// Our model of the C library.
    Model,
    /// An expression of a table.
    Table,
    /// No file that we read: it is only declared.
    Undefined,
}

impl Origin {
    /// Whether the definition is compiled together with the tests, which can therefore name even a static one.
    pub fn is_in_translation_unit(self) -> bool {
        matches!(self, Self::Unit | Self::Header | Self::Included)
    }
}

/// What a call of a function does in a test whose row does not answer for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallPolicy {
    /// One of the user's files defines it, and that code runs.
    Defined,
    /// A harmless function of the C library or the compiler, which runs for real.
    Harmless,
    /// Real, and the search may make it fail.
    Allocator,
    /// Real on `stdout` and `stderr`, and a stub on any other stream.
    Print {
        /// The position of the stream among the arguments; `None` where the function implies it.
        stream: Option<usize>,
    },
    Stub,
}

impl CallPolicy {
    /// Whether none of the user's files defines the function.
    pub fn is_outside(self) -> bool {
        self != Self::Defined
    }

    /// The position of the argument that decides between the real function and a stub.
    pub fn stream(self) -> Option<usize> {
        if let Self::Print { stream } = self { stream } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The name that the linker sees, where an asm label gives another one.
    pub symbol: Option<String>,
    /// A function type. An old-style definition has its parameters' promoted types.
    pub ty: TypeId,
    /// One per parameter; empty where the declaration gives none.
    pub parameter_names: Vec<String>,
    /// By parameter: the 16 of `uint8_t key[16]`.
    pub parameter_lengths: Vec<Option<u64>>,
    pub origin: Origin,
    pub policy: CallPolicy,
    pub is_static: bool,
    /// Defined `inline` with neither `static` nor `extern`, so that C99 emits no code for it.
    pub is_inline_only: bool,
    /// Defined `inline` under GNU C89's rules, where it is `extern inline` that emits no code.
    pub is_gnu_inline: bool,
    pub never_returns: bool,
    pub attributes: Attributes,
    pub declared_in_system_header: bool,
    /// Called with no declaration in sight.
    pub is_implicit: bool,
    /// Some code or initialiser uses its address for more than a direct call.
    pub address_taken: bool,
    /// The name, in the definition if there is one.
    pub span: Span,
    /// The whole definition.
    pub extent: Span,
    /// A function that cannot be handled has a body that ends at once as unsupported.
    pub body: Option<Body>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub symbol: Option<String>,
    pub ty: TypeId,
    pub origin: Origin,
    pub scope: VariableScope,
    pub is_static: bool,
    pub is_thread_local: bool,
    pub attributes: Attributes,
    pub declared_in_system_header: bool,
    /// Writing to it is undefined.
    pub is_read_only: bool,
    /// The size in bytes, a flexible member's initialiser included; 0 for an incomplete type.
    pub size: u64,
    /// The leading bytes of the initial value. The rest is zero.
    pub initial: Vec<u8>,
    /// A constructor that the interpreter cannot follow may have changed it.
    pub is_initial_unknown: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableScope {
    File,
    /// A function's own static, or an `extern` that only a block declares.
    Function(FunctionId),
    /// A string literal, or a compound literal at file scope.
    Literal,
    /// A heap block or a stream that exists when `main` starts.
    Runtime,
    /// A `_Bool` that says whether an undefined weak symbol is there. Its name is that of the symbol's address in a
    /// table: `hook` or `&limit`. It is read-only if the test program cannot take the symbol away.
    Presence,
}

impl Variable {
    /// A static variable with no name, no size and no initial value.
    pub fn unnamed(ty: TypeId, origin: Origin, span: Span) -> Self {
        Self {
            name: String::new(),
            symbol: None,
            ty,
            origin,
            scope: VariableScope::Literal,
            is_static: true,
            is_thread_local: false,
            attributes: Attributes::default(),
            declared_in_system_header: false,
            is_read_only: false,
            size: 0,
            initial: Vec::new(),
            is_initial_unknown: false,
            span,
        }
    }
}

impl Program {
    pub fn function(&self, function: FunctionId) -> &Function {
        &self.functions[function.index()]
    }

    pub fn variable(&self, variable: VariableId) -> &Variable {
        &self.variables[variable.index()]
    }

    pub fn goal(&self, goal: GoalId) -> &Goal {
        &self.goals[goal.index()]
    }

    pub fn condition(&self, condition: ConditionId) -> &Condition {
        &self.conditions[condition.index()]
    }

    pub fn signature(&self, function: FunctionId) -> &FunctionType {
        self.types.function(self.function(function).ty).expect("a function has a function type")
    }

    /// The functions that the file under test defines, in the order of its text.
    pub fn own_functions(&self) -> Vec<FunctionId> {
        let all = (0..self.functions.len()).map(FunctionId::new);
        let mut own: Vec<_> = all.filter(|&id| self.function(id).origin == Origin::Unit).collect();
        own.sort_by_key(|&id| self.function(id).span);
        own
    }

    /// What these bytes of an initial value are as a pointer.
    pub fn pointer_at(&self, initial: &[u8], offset: usize) -> u64 {
        let layout = &self.types.layout;
        self.windows.widen(layout.number_at(initial, offset, layout.pointer_bytes.into()))
    }

    /// The same at each place where a pointer can start, unless a struct is packed.
    pub fn pointers_in<'a>(&'a self, initial: &'a [u8]) -> impl Iterator<Item = u64> + 'a {
        (0..initial.len()).step_by(self.types.layout.pointer_alignment()).map(|at| self.pointer_at(initial, at))
    }

    /// The variable that stands for `errno`, if the program uses it.
    pub fn errno(&self) -> Option<VariableId> {
        self.variables.iter().position(|variable| variable.name == "errno").map(VariableId::new)
    }

    /// Whether a goal counts toward the unit's coverage.
    pub fn is_own_goal(&self, goal: GoalId) -> bool {
        let goal = self.goal(goal);
        goal.kind != GoalKind::Hidden && self.function(goal.function).origin == Origin::Unit
    }

    /// The name by which a table refers to a parameter.
    pub fn parameter_name(&self, function: FunctionId, position: usize) -> Option<&str> {
        self.function(function).parameter_names.get(position).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn parameter_length(&self, function: FunctionId, position: usize) -> Option<u64> {
        *self.function(function).parameter_lengths.get(position)?
    }

    /// The source text of a span, on one line. Empty where it is not known.
    pub fn words(&self, span: Span) -> String {
        let text =
            self.files.get(span.file.index()).and_then(|file| file.text.get(span.start as usize..span.end as usize));
        text.unwrap_or_default().split_whitespace().filter(|&word| word != "\\").collect::<Vec<_>>().join(" ")
    }

    /// Places a diagnostic in the C source.
    pub fn locate(&self, diagnostic: Diagnostic, span: Span) -> Diagnostic {
        let Some(file) = self.files.get(span.file.index()) else { return diagnostic };
        let (line, column) = (span.line as usize, span.column as usize);
        if file.text.is_empty() || line == 0 {
            return diagnostic.at_line(&file.path, line, column);
        }
        let source = Source::new(&file.path, &file.text);
        if span.start < span.end {
            return diagnostic.at(&source, span.start as usize..span.end as usize);
        }
        let bounds = source.line_span(line);
        let start = (bounds.start + column.saturating_sub(1)).min(bounds.end);
        diagnostic.at(&source, start..start)
    }

    /// `int clamp(int x, int lo, int hi)`.
    pub fn prototype(&self, id: FunctionId) -> String {
        let (function, signature) = (self.function(id), self.signature(id));
        let parameters = self.types.parameter_list(signature, &function.parameter_names);
        self.types.declaration(signature.result, &format!("{}({parameters})", function.name))
    }
}
