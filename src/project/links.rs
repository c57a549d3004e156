//! `--link`: which of a project's sources each table links, and the file in which the tables share that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::{as_seen_from, note, resolve};
use crate::table::{Additions, NewLink, map_flag_paths, options_of};
use dtl_c::{ExternalNames, Link, LoadError, LoadOptions, Toolchain, Unit};
use dtl_diagnostic::Diagnostic;

/// Paths, those in flags too, are absolute or relative to the current directory.
pub struct Links {
    sources: Vec<Link>,
    /// By source: the others that define what it declares, and what those declare in turn.
    needs: Vec<BTreeSet<usize>>,
    /// The sources that cannot be linked, and why.
    pub notes: Vec<Diagnostic>,
}

/// What one table gets.
#[derive(Clone, Debug, Default)]
pub struct Linking {
    pub shared_file: Option<PathBuf>,
    pub links: Vec<NewLink>,
}

fn external_names(source: &Link, toolchain: &Toolchain) -> Result<ExternalNames, LoadError> {
    let (toolchain, cflags) = (toolchain.clone(), source.cflags.clone());
    Unit::external_names(&LoadOptions { toolchain, source: source.path.clone(), cflags, ..LoadOptions::default() })
}

/// Those of these functions that one of the sources defines.
pub fn defined_among(functions: &BTreeSet<&str>, sources: &[Link], toolchain: &Toolchain) -> BTreeSet<String> {
    let has_a_name = |source: &&Link| {
        let text = std::fs::read(&source.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').any(|word| functions.contains(word))
    };
    let names = sources.par_iter().filter(has_a_name).filter_map(|source| external_names(source, toolchain).ok());
    names.flat_map_iter(|names| names.defined).filter(|name| functions.contains(name.as_str())).collect()
}

impl Links {
    pub fn new(sources: Vec<Link>, toolchain: &Toolchain) -> Self {
        let read: Vec<_> = sources.par_iter().map(|source| external_names(source, toolchain)).collect();
        let names = || read.iter().enumerate().filter_map(|(position, names)| Some((position, names.as_ref().ok()?)));
        let definers = names()
            .flat_map(|(position, names)| names.defined.iter().map(move |name| (name, position)))
            .into_group_map();
        let obstacle = |position: usize| match &read[position] {
            Err(_) => Some("it does not compile".to_owned()),
            Ok(names) if names.defined.contains("main") => Some("it defines `main`".to_owned()),
            Ok(names) => names.defined.iter().find_map(|name| {
                let other = definers[name].iter().find(|&&other| other != position)?;
                Some(format!("{} defines `{name}` too", sources[*other].path.display()))
            }),
        };
        let obstacles: Vec<Option<String>> = (0..sources.len()).map(obstacle).collect();
        let mut providers: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (position, names) in names() {
            names.defined.iter().chain(&names.weak).for_each(|name| providers.entry(name).or_default().push(position));
        }
        let wanted = |names: &Result<ExternalNames, _>| -> BTreeSet<usize> {
            let declared = names.iter().flat_map(|names| names.declared.iter().chain(&names.weak));
            declared.filter_map(|name| providers.get(name)).flatten().copied().collect()
        };
        let direct: Vec<BTreeSet<usize>> = read.iter().map(wanted).collect();
        let closure = |start: usize| {
            let (mut needs, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(next) = pending.pop() {
                pending.extend(
                    direct[next]
                        .iter()
                        .filter(|&&other| obstacles[other].is_none() && other != start && needs.insert(other)),
                );
            }
            needs
        };
        let is_missed = |position: usize| {
            read[position].is_err()
                || direct.iter().enumerate().any(|(other, own)| other != position && own.contains(&position))
        };
        let notes = obstacles.iter().enumerate().filter(|(position, _)| is_missed(*position)).filter_map(
            |(position, obstacle)| {
                Some(note(format!("{} is not linked: {}", sources[position].path.display(), obstacle.as_ref()?)))
            },
        );
        Self { needs: (0..sources.len()).map(closure).collect(), notes: notes.collect(), sources }
    }

    fn users(&self) -> impl Iterator<Item = usize> {
        (0..self.sources.len()).filter(|&position| !self.needs[position].is_empty())
    }

    /// What the shared file says, if more than one table would say it.
    pub fn shared(&self, file: &Path) -> Option<Additions> {
        self.users().nth(1)?;
        let linked: BTreeSet<usize> = self.needs.iter().flatten().copied().collect();
        let flags = self
            .users()
            .chain(linked.iter().copied())
            .map(|position| options_of(&self.sources[position].cflags).collect_vec());
        let common = flags
            .reduce(|left, right| {
                left.into_iter().zip(right).take_while(|(left, right)| left == right).map(|(own, _)| own).collect()
            })?
            .concat();
        let links = self.spelled(&linked, &common, file);
        Some(Additions {
            cflags: map_flag_paths(&common, |path| as_seen_from(file, path)),
            links,
            ..Additions::default()
        })
    }

    /// For the table of this source. `shared_file` is where [`Self::shared`] was written, if it was.
    pub fn of(&self, source: &Path, table: &Path, shared_file: Option<&Path>) -> Linking {
        let position = self.users().find(|&position| resolve(&self.sources[position].path) == resolve(source));
        match (position, shared_file) {
            (None, _) => Linking::default(),
            (Some(_), Some(file)) => Linking { shared_file: Some(as_seen_from(table, file)), links: Vec::new() },
            (Some(own), None) => {
                Linking { shared_file: None, links: self.spelled(&self.needs[own], &self.sources[own].cflags, table) }
            }
        }
    }

    /// As a file whose own flags are `usual` spells them.
    fn spelled(&self, linked: &BTreeSet<usize>, usual: &[String], file: &Path) -> Vec<NewLink> {
        let link = |&position: &usize| {
            let Link { path, cflags } = &self.sources[position];
            let cflags = (cflags != usual).then(|| map_flag_paths(cflags, |path| as_seen_from(file, path)));
            NewLink { path: as_seen_from(file, path), cflags }
        };
        linked.iter().map(link).collect()
    }
}
