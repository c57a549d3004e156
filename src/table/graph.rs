//! The handler graph: which calls set a module up, and which handler may follow which.

use std::collections::VecDeque;

use dtl_ir::{FunctionId, Program};

#[derive(Clone, Debug, Default)]
pub struct HandlerGraph {
    /// The calls with which every scenario starts, in order.
    pub setup: Vec<FunctionId>,
    pub handlers: Vec<FunctionId>,
    /// What may follow a function. Any handler may follow one that is not here.
    pub successors: Vec<(FunctionId, Vec<FunctionId>)>,
}

impl HandlerGraph {
    /// The handlers where none are listed: the functions that other files can call, but for the set-up and `main`.
    pub fn default_handlers(program: &Program, setup: &[FunctionId]) -> Vec<FunctionId> {
        let is_handler = |id: &FunctionId| {
            let function = program.function(*id);
            (!function.is_static || function.address_taken) && function.name != "main" && !setup.contains(id)
        };
        program.own_functions().into_iter().filter(is_handler).collect()
    }

    /// The graph of a table that says nothing about one.
    pub fn unrestricted(program: &Program) -> Self {
        Self { handlers: Self::default_handlers(program, &[]), ..Self::default() }
    }

    /// The set-up calls and the handlers, each once.
    pub fn functions(&self) -> Vec<FunctionId> {
        self.setup.iter().chain(self.handlers.iter().filter(|id| !self.setup.contains(id))).copied().collect()
    }

    /// The handlers that may come after a call, or first where there is no set-up.
    pub fn after(&self, previous: Option<FunctionId>) -> &[FunctionId] {
        self.successors.iter().find(|(own, _)| Some(*own) == previous).map_or(&self.handlers, |(_, next)| next)
    }

    /// The first call on a shortest way to a call of `target`; `None` if there is no way.
    pub fn first_step_towards(&self, previous: Option<FunctionId>, target: FunctionId) -> Option<FunctionId> {
        if self.after(previous).contains(&target) {
            return Some(target);
        }
        let mut seen = self.after(previous).to_vec();
        let mut pending: VecDeque<_> = seen.iter().map(|&first| (first, first)).collect();
        while let Some((first, last)) = pending.pop_front() {
            for &next in self.after(Some(last)) {
                if next == target {
                    return Some(first);
                } else if !seen.contains(&next) {
                    seen.push(next);
                    pending.push_back((first, next));
                }
            }
        }
        None
    }

    /// Whether some sequence has a call of `later` after one of `earlier`.
    pub fn may_precede(&self, earlier: FunctionId, later: FunctionId) -> bool {
        match self.setup.iter().position(|&own| own == earlier) {
            Some(at) if self.setup[at + 1..].contains(&later) => true,
            Some(_) => self.first_step_towards(self.setup.last().copied(), later).is_some(),
            None => self.first_step_towards(Some(earlier), later).is_some(),
        }
    }

    /// Whether a whole sequence of calls stays in the graph.
    pub fn allows(&self, calls: &[FunctionId]) -> bool {
        calls.iter().enumerate().all(|(position, call)| match self.setup.get(position) {
            Some(due) => due == call,
            None => self.after(position.checked_sub(1).map(|before| calls[before])).contains(call),
        })
    }
}
