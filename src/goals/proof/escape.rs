//! Works out who can change each variable: the unit's own functions, or code that we cannot see.

use rustc_hash::{FxHashMap, FxHashSet};

use dtl_ir::{
    Attributes, Body, Call, CallPolicy, CallResult, Exit, Function, FunctionId, Operand, Operation, Origin, Program,
    TypeKind, Variable, VariableId, address,
};

/// What can happen to one variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    /// Some pointer may point to it.
    pub is_exposed: bool,
    /// Code that we cannot see may change it, because that code can name it or has been given its address.
    pub is_escaped: bool,
    /// That is plain to see, and is not only what we cannot rule out.
    pub is_handed_out: bool,
    /// One of the unit's functions may change it.
    pub is_written: bool,
    /// A function whose address is taken may change it, itself or through the functions that it calls.
    pub is_written_by_callback: bool,
}

/// Whether a call may do something else than the body says.
pub(super) fn is_opaque(function: &Function) -> bool {
    function.attributes.is_replaceable() || function.attributes.ignored.is_some()
}

/// Whether the function may be called by code that names it neither directly nor by its address.
fn is_called_unseen(function: &Function) -> bool {
    let Attributes { constructor_priority, section, aliases, ignored, .. } = &function.attributes;
    constructor_priority.is_some() || section.is_some() || !aliases.is_empty() || ignored.is_some()
}

/// Whether the linker or a loader may give the variable another value than the source does, or no place at all.
pub(super) fn is_replaceable(variable: &Variable) -> bool {
    let attributes = &variable.attributes;
    attributes.is_replaceable() || attributes.section.is_some() || attributes.ignored.is_some()
}

/// An array with initial values that the unit never changes is a table, `const` or not.
pub fn is_table(program: &Program, variable: &Variable, access: Access) -> bool {
    matches!(program.types.kind(variable.ty), TypeKind::Array { .. })
        && variable.initial.iter().any(|&byte| byte != 0)
        && !access.is_written
}

/// Whether this is a call of the C library that touches only `errno` and what its arguments point to, keeps none of
/// them, and calls nothing back.
pub(super) fn is_contained(program: &Program, callee: &Function, call: &Call) -> bool {
    callee.policy == CallPolicy::Harmless && keeps_no_pointer(program, callee, call)
}

fn keeps_no_pointer(program: &Program, callee: &Function, call: &Call) -> bool {
    let types = &program.types;
    let holds_no_pointer = |ty| types.is_void(ty) || (types.scalar(ty).is_some() && types.pointee(ty).is_none());
    matches!(callee.policy, CallPolicy::Harmless | CallPolicy::Print { .. })
        && callee.name != "strtok"
        && call.arguments.iter().enumerate().all(|(position, argument)| {
            callee.policy.stream() == Some(position)
                || holds_no_pointer(types.pointee(argument.ty).unwrap_or(argument.ty))
        })
}

/// By variable.
pub fn accesses(program: &Program) -> Vec<Access> {
    let mut flows = Flows::default();
    let mut is_unread = program.has_unread_declaration;
    for (index, function) in program.functions.iter().enumerate() {
        if let Some(body) = function.body.as_ref().filter(|_| function.origin.is_in_translation_unit()) {
            flows.add_body(program, FunctionId::new(index), body);
            is_unread |= body.blocks.iter().any(|block| matches!(block.exit, Exit::Unsupported(_)));
        }
    }
    let pointer_size = usize::from(program.types.layout.pointer_bytes);
    for variable in &program.variables {
        // A pointer in a packed struct may lie at any offset.
        let is_record = program.types.record(innermost(program, variable)).is_some();
        let starts = (0..variable.initial.len()).step_by(if is_record { 1 } else { pointer_size });
        for bits in starts.map(|start| program.pointer_at(&variable.initial, start)) {
            if let Some(target) = variable_at(program, bits) {
                flows.edges.entry(Node::Address(target)).or_default().push(Node::Outside);
            }
        }
    }

    let called_back = flows.called_from(program, |function| function.address_taken);
    let called_unseen = flows.called_from(program, is_called_unseen);
    let access = |(index, variable): (usize, &Variable)| {
        let reached = flows.reached_from(vec![Node::Address(VariableId::new(index))]);
        let writers = || {
            reached
                .iter()
                .filter_map(|node| if let Node::Write(function) = node { Some(Node::Code(*function)) } else { None })
        };
        let is_handed_out = !variable.is_static || reached.contains(&Node::Outside);
        let is_escaped = is_handed_out
            // A header may define functions that nothing here calls, and those are not in the program.
            || variable.origin != Origin::Unit
            || !variable.attributes.aliases.is_empty()
            || is_replaceable(variable)
            || writers().any(|writer| called_unseen.contains(&writer))
            // Assembly, or C that we could not read, may do anything to any variable.
            || is_unread;
        Access {
            is_exposed: is_escaped || reached.iter().any(|node| matches!(node, Node::Register(..) | Node::Result(_))),
            is_escaped,
            is_handed_out,
            is_written: writers().next().is_some(),
            is_written_by_callback: writers().any(|writer| called_back.contains(&writer)),
        }
    };
    program.variables.iter().enumerate().map(access).collect()
}

fn innermost(program: &Program, variable: &Variable) -> dtl_ir::TypeId {
    let mut ty = variable.ty;
    while let TypeKind::Array { element, .. } = program.types.kind(ty) {
        ty = *element;
    }
    ty
}

/// The variable that these bits are an address in, unless it is a constant.
fn variable_at(program: &Program, bits: u64) -> Option<VariableId> {
    let id = VariableId(address::object(bits).checked_sub(1)?);
    let is_near = |variable: &Variable| address::offset(bits).unsigned_abs() < variable.size + (1 << 30);
    program.variables.get(id.index()).is_some_and(|variable| !variable.is_read_only && is_near(variable)).then_some(id)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Address(VariableId),
    Register(FunctionId, u32),
    Result(FunctionId),
    /// The address is used to write, in this function.
    Write(FunctionId),
    /// The address is put where we do not follow it: in memory, in a number, or in the hands of other code.
    Outside,
    /// A function itself. Its edges lead to those that it calls.
    Code(FunctionId),
}

/// Where addresses go, whatever the order of the operations.
#[derive(Default)]
struct Flows {
    edges: FxHashMap<Node, Vec<Node>>,
}

impl Flows {
    fn add_body(&mut self, program: &Program, id: FunctionId, body: &Body) {
        let function = program.function(id);
        if !function.is_static || function.address_taken || is_called_unseen(function) {
            self.edges.entry(Node::Result(id)).or_default().push(Node::Outside);
        }
        for block in &body.blocks {
            if let Exit::Return(Some(value)) = block.exit {
                self.add(program, id, value, Node::Result(id));
            }
            for instruction in &block.instructions {
                let mut add = |from: Operand, to: Node| self.add(program, id, from, to);
                match &instruction.operation {
                    Operation::Move { to, from } | Operation::Offset { to, base: from, .. } => {
                        add(*from, Node::Register(id, to.0));
                    }
                    Operation::Store { address, value, .. } | Operation::StoreBits { address, value, .. } => {
                        add(*address, Node::Write(id));
                        add(*value, Node::Outside);
                    }
                    Operation::Copy { destination: to, .. }
                    | Operation::Zero { destination: to, .. }
                    | Operation::VariadicStart { list: to }
                    | Operation::VariadicNext { list: to, .. } => add(*to, Node::Write(id)),
                    Operation::Call(call) => self.add_call(program, id, call),
                    Operation::Load { .. }
                    | Operation::LoadBits { .. }
                    | Operation::Compare { .. }
                    | Operation::Probe { .. }
                    | Operation::Distance { .. }
                    | Operation::View { .. } => {}
                    other => other.operands().into_iter().for_each(|operand| add(operand, Node::Outside)),
                }
            }
        }
    }

    fn add_call(&mut self, program: &Program, caller: FunctionId, call: &Call) {
        let id = if let Operand::Constant(bits) = call.callee { address::function(bits) } else { None };
        let callee = id.and_then(|id| Some((id, program.functions.get(id.index())?)));
        let result = if let CallResult::Register(to) = call.result { Some(Node::Register(caller, to.0)) } else { None };
        if let CallResult::Memory(destination) = call.result {
            self.add(program, caller, destination, Node::Write(caller));
        }
        let mut parameters = &[][..];
        if let Some((id, callee)) = callee.filter(|(_, callee)| callee.origin.is_in_translation_unit()) {
            self.edges.entry(Node::Code(caller)).or_default().push(Node::Code(id));
            self.edges.entry(Node::Result(id)).or_default().extend(result);
            parameters = callee.body.as_ref().filter(|_| !is_opaque(callee)).map_or(&[], |body| &body.parameters);
        }
        let is_borrowed = callee.is_some_and(|(_, callee)| keeps_no_pointer(program, callee, call));
        for (position, argument) in call.arguments.iter().enumerate() {
            let mut add = |to: Node| self.add(program, caller, argument.value, to);
            match (id.zip(parameters.get(position)), program.types.pointee(argument.ty)) {
                (Some((id, parameter)), _) => add(Node::Register(id, parameter.0)),
                (None, Some(target)) if is_borrowed => {
                    result.into_iter().for_each(&mut add);
                    if !program.types.get(target).is_const {
                        add(Node::Write(caller));
                    }
                }
                _ => add(Node::Outside),
            }
        }
    }

    fn add(&mut self, program: &Program, function: FunctionId, from: Operand, to: Node) {
        let from = match from {
            Operand::Register(register) => Some(Node::Register(function, register.0)),
            Operand::Constant(bits) => variable_at(program, bits).map(Node::Address),
        };
        from.into_iter().for_each(|from| self.edges.entry(from).or_default().push(to));
    }

    /// The code of these functions, and of all that they call.
    fn called_from(&self, program: &Program, is_root: impl Fn(&Function) -> bool) -> FxHashSet<Node> {
        let roots = program.functions.iter().enumerate().filter(|(_, function)| is_root(function));
        self.reached_from(roots.map(|(index, _)| Node::Code(FunctionId::new(index))).collect())
    }

    fn reached_from(&self, mut pending: Vec<Node>) -> FxHashSet<Node> {
        let mut reached = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.edges.get(&node).into_iter().flatten());
            }
        }
        reached
    }
}
