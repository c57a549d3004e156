//! A scratch folder in which a test does what a user would.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Project(tempfile::TempDir);

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// With a copy of all that is under a folder of the repository.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::new(&[]);
        let mut copy = Command::new("cp");
        copy.arg("-R").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(".")).arg(project.0.path());
        assert!(copy.status().unwrap().success());
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A shell in the folder, with our programs first on the path.
    pub fn shell(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_dtlc")).parent().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.0.path());
        command.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
        command.env("CC", std::env::var("CC").unwrap_or("gcc".to_owned()));
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    pub fn run(&self, script: &str) -> Finished {
        let output = self.shell(script).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Finished { status: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The standard output of a script that has to succeed.
    #[track_caller]
    pub fn output(&self, script: &str) -> String {
        let finished = self.run(script);
        assert_eq!(finished.status, 0, "{script}\n{}{}", finished.stdout, finished.stderr);
        finished.stdout
    }
}
