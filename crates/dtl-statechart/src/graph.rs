//! Draws machines in the language of Graphviz.

use dtl_grammar::statechart::History;

use super::machine::{ActionId, Machine, RegionId, StateId, Transition};

/// One `digraph`. A state with inner states is a cluster; parallel regions are dashed clusters inside it.
pub fn draw(machine: &Machine) -> String {
    let mut drawing = Drawing { machine, text: String::new(), depth: 0 };
    drawing.open(&format!("digraph {}", quoted(&machine.name)));
    drawing.line("compound=true");
    drawing.line("node [shape=box, style=rounded]");
    drawing.regions(&machine.top_regions);
    machine.transitions.iter().for_each(|transition| drawing.transition(transition));
    drawing.close();
    drawing.text
}

struct Drawing<'a> {
    machine: &'a Machine,
    text: String,
    depth: usize,
}

impl Drawing<'_> {
    fn line(&mut self, statement: &str) {
        self.text += &format!("{}{statement}\n", "  ".repeat(self.depth));
    }

    fn open(&mut self, head: &str) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn regions(&mut self, regions: &[RegionId]) {
        for &region in regions {
            if regions.len() > 1 {
                self.open(&format!("subgraph \"cluster region {region}\""));
                self.line("label=\"\"; style=dashed");
            }
            let states = &self.machine.regions[region].states;
            self.line(&format!("\"start {region}\" [shape=point]"));
            states.iter().for_each(|&state| self.state(state));
            let attributes = self.clipped("lhead", states[0]).map(|clip| format!(" [{clip}]")).unwrap_or_default();
            self.line(&format!("\"start {region}\" -> {}{attributes}", self.node(states[0])));
            if regions.len() > 1 {
                self.close();
            }
        }
    }

    /// What it does on entry and exit, and the transitions that stay in it, are listed under its name.
    fn state(&mut self, id: StateId) {
        let machine = self.machine;
        let state = &machine.states[id];
        let inner = state.outgoing.iter().map(|&own| &machine.transitions[own]).filter(|own| own.target.is_none());
        let on_the_way = [("entry", state.entry), ("exit", state.exit)]
            .into_iter()
            .filter_map(|(word, action)| Some((word, action?)));
        let on_the_way = on_the_way.filter(|&(_, action)| !machine.actions[action].label.is_empty());
        let lines = on_the_way.chain(inner.map(|own| (own.label.as_str(), own.action)));
        let label =
            quoted(&lines.fold(state.name.clone(), |label, (cause, action)| label + "\n" + &self.label(cause, action)));
        if state.regions.is_empty() {
            return self.line(&format!("{} [label={label}]", self.node(id)));
        }
        self.open(&format!("subgraph \"cluster {}\"", state.name));
        self.line(&format!("label={label}; style=rounded"));
        // Graphviz joins only nodes, so an edge of the cluster ends at this one and is clipped.
        self.line(&format!("{} [shape=point, style=invis]", self.node(id)));
        for (history, mark) in [(History::Shallow, "H"), (History::Deep, "H*")] {
            let mut targets = machine.transitions.iter().filter_map(|transition| transition.target);
            if targets.any(|target| target.state == id && target.history == history) {
                self.line(&format!("\"{} {mark}\" [label=\"{mark}\", shape=circle]", state.name));
            }
        }
        self.regions(&state.regions);
        self.close();
    }

    fn transition(&mut self, transition: &Transition) {
        let Some(target) = transition.target else { return };
        let (machine, source) = (self.machine, transition.source);
        let name = &machine.states[target.state].name;
        let mut attributes = vec![format!("label={}", quoted(&self.label(&transition.label, transition.action)))];
        attributes.extend(self.clipped("ltail", source).filter(|_| !machine.is_inside(target.state, source)));
        let head = match target.history {
            History::Shallow => format!("\"{name} H\""),
            History::Deep => format!("\"{name} H*\""),
            History::None => {
                attributes
                    .extend(self.clipped("lhead", target.state).filter(|_| !machine.is_inside(source, target.state)));
                self.node(target.state)
            }
        };
        self.line(&format!("{} -> {head} [{}]", self.node(source), attributes.join(", ")));
    }

    /// In the usual notation of statecharts: `event [guard] / effects`.
    fn label(&self, cause: &str, action: ActionId) -> String {
        match self.machine.actions[action].label.as_str() {
            "" => cause.to_owned(),
            effects => format!("{cause} / {effects}"),
        }
    }

    fn node(&self, state: StateId) -> String {
        quoted(&self.machine.states[state].name)
    }

    /// The attribute that ends an edge at the border of a state's cluster, if it is one.
    fn clipped(&self, end: &str, state: StateId) -> Option<String> {
        let state = &self.machine.states[state];
        (!state.regions.is_empty()).then(|| format!("{end}=\"cluster {}\"", state.name))
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
