//! The directives that describe a module's handlers, and the file's invariants as a contract of their own.

use dtl_grammar::{DirectiveKind, Word};

use super::{Checker, Scope};
use crate::table::{Contract, HandlerGraph};
use dtl_ir::FunctionId;

impl Checker<'_> {
    /// `None` for a table with no `setup`, `handlers` or `after`.
    pub(super) fn handler_graph(&mut self) -> Option<HandlerGraph> {
        let (mut graph, mut orders, mut lists_handlers) = (HandlerGraph::default(), Vec::new(), false);
        for directive in &self.table.syntax.directives {
            match &directive.kind {
                DirectiveKind::Setup(names) => graph.setup.extend(names.iter().filter_map(|name| self.defined(name))),
                DirectiveKind::Handlers(names) => {
                    lists_handlers = true;
                    names.iter().filter_map(|name| self.defined(name)).for_each(|id| add(&mut graph.handlers, id));
                }
                DirectiveKind::After { earlier, allowed } => orders.push((earlier, allowed)),
                _ => {}
            }
        }
        if !lists_handlers && graph.setup.is_empty() && orders.is_empty() {
            return None;
        } else if !lists_handlers {
            graph.handlers = HandlerGraph::default_handlers(&self.unit.program, &graph.setup);
        }
        for (earlier, allowed) in orders {
            let allowed: Vec<_> = allowed.iter().filter_map(|name| self.handler(&graph, name, None)).collect();
            for name in earlier {
                let Some(function) = self.handler(&graph, name, graph.setup.last()) else { continue };
                let position = graph.successors.iter().position(|(own, _)| *own == function).unwrap_or_else(|| {
                    graph.successors.push((function, Vec::new()));
                    graph.successors.len() - 1
                });
                allowed.iter().for_each(|&next| add(&mut graph.successors[position].1, next));
            }
        }
        Some(graph)
    }

    fn defined(&mut self, name: &Word) -> Option<FunctionId> {
        let function = self.function_named(&name.text, name.span, "name a function that the unit defines")?;
        if !self.unit.program.function(function).origin.is_in_translation_unit() {
            let hint = "a handler is a function of the unit, or of a file that `include` names";
            return self.fail(name.span, format!("the unit does not define `{}`", name.text), hint);
        }
        Some(function)
    }

    fn handler(&mut self, graph: &HandlerGraph, name: &Word, other: Option<&FunctionId>) -> Option<FunctionId> {
        let function = self.defined(name)?;
        if !graph.handlers.contains(&function) && other != Some(&function) {
            return self.fail(name.span, format!("`{}` is not a handler", name.text), "list it after `handlers`");
        }
        Some(function)
    }

    /// Leaves out an invariant that names a scenario's `let`: it has no meaning in any other test.
    pub(super) fn file_invariants(&mut self) -> Contract {
        let error_count = self.errors.len();
        self.scope = Scope { snapshots: Some(Vec::new()), ..Scope::default() };
        let conditions = self.table.syntax.invariants.iter().filter_map(|line| self.condition(line)).collect();
        // With no scenario to hold in, this is the only place where their mistakes show.
        if self.table.syntax.scenarios().next().is_some() {
            self.errors.truncate(error_count);
        }
        let Scope { bindings, snapshots, .. } = std::mem::take(&mut self.scope);
        Contract { bindings, snapshots: snapshots.unwrap_or_default(), conditions, ..Contract::default() }
    }
}

fn add(functions: &mut Vec<FunctionId>, function: FunctionId) {
    if !functions.contains(&function) {
        functions.push(function);
    }
}
