//! Small units with a model, and ways to read what came of it.

use crate::project::{Finished, Project};

/// Takes any event, for tests that look only at the model.
const ANY_UNIT: &str = "int go(int event) { return event; }\nvoid tick(int delay) { (void)delay; }\nvoid say(int);\n";

pub const DOOR_UNIT: &str = "\
enum { SHUT, OPEN } state;
void chime(void);
int door_open(void) { if (state == OPEN) return -1; state = OPEN; chime(); return 0; }
int door_shut(void) { if (state == SHUT) return -1; state = SHUT; return 0; }
int door_kick(void) { state = OPEN; return 0; }
";

pub const DOOR: &str = "\
machine door:
  event open = door_open()
  event shut = door_shut()
  refused => -1
  state Shut when state == SHUT
  state Open when state == OPEN
  Shut -> Open on open => 0 then chime()
  Open -> Shut on shut => 0
";

pub fn project(unit: &str, table: &str) -> Project {
    Project::new(&[("unit.c", unit), ("unit.dtl", table)])
}

/// A machine `m` whose events `a` to `d` need no declaring.
pub fn sketch(body: &str) -> Project {
    let events = ["a", "b", "c", "d"].iter().zip(1..).map(|(name, number)| format!("event {name} = go({number})\n"));
    project(ANY_UNIT, &format!("machine m:\n{}{body}\n", events.collect::<String>()))
}

impl Project {
    pub fn try_expand(&self) -> Finished {
        self.run("dtlgen unit.c --models-only")
    }

    /// What `dtlgen` says, which has to succeed.
    #[track_caller]
    pub fn expand(&self) -> String {
        self.output("dtlgen unit.c --models-only 2>&1")
    }

    /// Replaces the one occurrence of `old` in a file.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert_eq!(text.matches(old).count(), 1, "`{old}` in {name}");
        self.write(name, &text.replace(old, new));
    }

    /// The generated scenarios whose title starts with `prefix`: the rest of the title, and the call of each step.
    pub fn scenarios(&self, prefix: &str) -> Vec<(String, Vec<String>)> {
        let text = self.read("unit.dtl");
        let file = dtl_grammar::parse(&text).0;
        let generated = file.scenarios().filter(|scenario| scenario.tags.iter().any(|tag| tag.text == "model"));
        let call = |step: &dtl_grammar::Step| match &step.action {
            dtl_grammar::Action::Call(call) => Some(call.span.text(&text).to_owned()),
            _ => None,
        };
        let read = |own: &dtl_grammar::Scenario| {
            Some((own.title.text.strip_prefix(prefix)?.to_owned(), own.steps.iter().filter_map(call).collect()))
        };
        generated.filter_map(read).collect()
    }

    pub fn titles(&self, prefix: &str) -> Vec<String> {
        self.scenarios(prefix).into_iter().map(|(title, _)| title).collect()
    }

    /// The same for a sketch, sorted, with each scenario as its events and delays: `a 3 b`.
    pub fn words(&self, prefix: &str) -> Vec<String> {
        let word = |call: &String| match call.trim_end_matches(')').split_once('(').unwrap() {
            ("go", number) => ["a", "b", "c", "d"][number.parse::<usize>().unwrap() - 1].to_owned(),
            (_, delay) => delay.to_owned(),
        };
        let sentence = |(_, calls): &(String, Vec<String>)| calls.iter().map(word).collect::<Vec<_>>().join(" ");
        let mut words: Vec<String> = self.scenarios(prefix).iter().map(sentence).collect();
        words.sort();
        words
    }

    /// What `dtl test` prints, which has to find a failure.
    #[track_caller]
    pub fn failures(&self, options: &str) -> String {
        let finished = self.run(&format!("dtl test unit.dtl {options}"));
        assert_eq!(finished.status, 1, "{}{}", finished.stdout, finished.stderr);
        finished.stdout
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
