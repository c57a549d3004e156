//! Draws the handler graph, with the data that flows between the handlers.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::{Goals, Routes};
use crate::table::HandlerGraph;
use dtl_ir::{FunctionId, Program};

/// Solid arrows say what may follow what. Dashed ones lead from a handler to the variables that it writes, and from a
/// variable to the handlers that read it.
pub fn graphviz(program: &Program, graph: &HandlerGraph) -> String {
    let (mut routes, mut goals) = (Routes::new(program), Goals::default());
    goals.add_shortest_paths(&mut routes, &graph.functions());
    // The names are C identifiers, with dots between members, so that quotes are all the escaping that they need.
    let name = |function: FunctionId| format!("\"{}\"", program.function(function).name);
    let mut lines = vec!["rankdir=LR".to_owned(), "node [shape=box]".to_owned()];
    lines.push("\"(start)\" [shape=point]".to_owned());
    lines.extend(graph.functions().into_iter().map(name));

    // One node stands for "any handler", or the free order of n handlers would take n * n arrows.
    let (any, mut is_any_used) = ("\"(any handler)\"", false);
    let mut chain = vec!["\"(start)\"".to_owned()];
    chain.extend(graph.setup.iter().copied().map(name));
    lines.extend(chain.windows(2).map(|pair| format!("{} -> {}", pair[0], pair[1])));
    let handlers = graph.handlers.iter().filter(|id| graph.setup.last() != Some(id)).map(|&id| Some(id));
    for previous in [graph.setup.last().copied()].into_iter().chain(handlers) {
        let from = previous.map_or_else(|| chain[0].clone(), name);
        if graph.after(previous).len() == graph.handlers.len() {
            is_any_used = true;
            lines.push(format!("{from} -> {any}"));
        } else {
            lines.extend(graph.after(previous).iter().map(|&next| format!("{from} -> {}", name(next))));
        }
    }
    if is_any_used {
        lines.push(format!("{any} [shape=plaintext]"));
        lines.extend(graph.handlers.iter().map(|&handler| format!("{any} -> {}", name(handler))));
    }

    let (mut writes, mut reads) = (BTreeSet::new(), BTreeSet::new());
    for route in goals.paths.iter().map(|path| routes.get(path.route)) {
        writes.extend(route.writes.iter().map(|&cell| (cell, route.handler)));
        reads.extend(route.reads.iter().map(|&cell| (cell, route.handler)));
    }
    for cell in 0..routes.ground.shared.cells.len() {
        let users = |all: &BTreeSet<(usize, FunctionId)>| {
            all.iter().filter(|(own, _)| *own == cell).map(|(_, handler)| name(*handler)).collect::<Vec<_>>()
        };
        let (writers, readers) = (users(&writes), users(&reads));
        if !writers.is_empty() && !readers.is_empty() {
            lines.push(format!("{cell} [shape=ellipse, label=\"{}\"]", routes.cell_name(cell)));
            lines.extend(writers.iter().map(|writer| format!("{writer} -> {cell} [style=dashed]")));
            lines.extend(readers.iter().map(|reader| format!("{cell} -> {reader} [style=dashed]")));
        }
    }
    let mut text = "digraph handlers {\n".to_owned();
    lines.iter().for_each(|line| _ = writeln!(text, "  {line};"));
    text + "}\n"
}
