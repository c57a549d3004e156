//! Random C programs from csmith. `make csmith` sets `DTL_CSMITH_PROGRAMS`.

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;

pub const INCLUDE: &str = "-I/usr/include/csmith";

/// Makes programs until `check` has accepted enough of them.
pub fn for_programs(int_bytes: u8, options: &[&str], check: impl Fn(&Path) -> bool + Sync) {
    let wanted: usize = std::env::var("DTL_CSMITH_PROGRAMS").map_or(3, |count| count.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let platform = format!("integer size = {int_bytes}\npointer size = {}\n", 2 * int_bytes);
    std::fs::write(folder.path().join("platform.info"), platform).unwrap();
    let counts = |seed: &usize| {
        let (source, seed) = (folder.path().join(format!("seed_{seed}.c")), seed.to_string());
        let mut csmith = Command::new("csmith");
        csmith
            .args(options)
            .args(["--seed", &seed, "--max-funcs", "4", "--output"])
            .arg(&source)
            .current_dir(folder.path());
        assert!(csmith.status().unwrap().success());
        check(&source)
    };
    let (mut checked, mut next_seed) = (0, 1);
    while checked < wanted {
        let seeds = next_seed..next_seed + wanted - checked;
        next_seed = seeds.end;
        checked += seeds.into_par_iter().filter(counts).count();
    }
}
