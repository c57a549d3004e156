//! The C compiler that reads a unit and builds its tests.

use std::process::Command;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toolchain {
    program: String,
    arguments: Vec<String>,
}

impl Default for Toolchain {
    fn default() -> Self {
        Self { program: "gcc".to_owned(), arguments: Vec::new() }
    }
}

impl Toolchain {
    /// From a command as `$CC` holds one, split as by a shell. With no words it is the default.
    pub fn from_command(command: &str) -> Self {
        let mut words = shlex::split(command).unwrap_or_default().into_iter();
        words.next().map_or_else(Self::default, |program| Self { program, arguments: words.collect() })
    }

    /// As [`Self::from_command`] reads it.
    pub fn command(&self) -> String {
        let word = |word: &String| match shlex::split(word) {
            Some(words) if words == [word.as_str()] => word.clone(),
            _ => shlex::try_quote(word).unwrap_or_default().into_owned(),
        };
        [&self.program].into_iter().chain(&self.arguments).map(word).collect::<Vec<_>>().join(" ")
    }

    /// The same, less its flags that begin so.
    pub fn without(&self, start: &str) -> Self {
        Self {
            arguments: self.arguments.iter().filter(|flag| !flag.starts_with(start)).cloned().collect(),
            ..self.clone()
        }
    }

    pub fn name(&self) -> &str {
        &self.program
    }

    /// The flags that come with the compiler, before any of a table's.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    pub fn compiler(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }
}
