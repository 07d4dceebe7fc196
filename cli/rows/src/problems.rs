//! Collects a file's errors. Reading continues after a bad row, so that one run reports many.

use std::cell::RefCell;
use std::fmt;

use anyhow::{Error, Result, ensure};

/// The most errors to collect. More would scroll the first off the screen.
const MAX_SHOWN: usize = 20;

/// The errors found in a file so far.
#[derive(Debug, Default)]
pub struct Problems {
    errors: RefCell<Vec<String>>,
}

impl Problems {
    /// Records one row's error, or returns its value. Fails once there are enough errors to stop.
    pub fn record<T>(&self, result: Result<T>) -> Result<Option<T>> {
        let mut errors = self.errors.borrow_mut();
        let value = result.map_err(|error| errors.push(format!("{error:#}"))).ok();
        ensure!(errors.len() < MAX_SHOWN, "there may be more: the check stopped here");
        Ok(value)
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.errors.borrow().is_empty()
    }

    /// Returns all the messages, ending with `fatal`, the error that stopped the reading.
    pub(crate) fn into_errors(self, fatal: Option<Error>) -> Vec<String> {
        let mut errors = self.errors.into_inner();
        errors.extend(fatal.map(|error| format!("{error:#}")));
        errors
    }

    /// Combines the errors, if there are any, into one [`InvalidFile`] error.
    pub fn finish(self, file: &str, fatal: Option<Error>) -> Result<()> {
        let problems = self.into_errors(fatal);
        ensure!(problems.is_empty(), InvalidFile { file: file.to_owned(), problems });
        Ok(())
    }
}

/// The error of a file that has problems.
#[derive(Debug)]
pub struct InvalidFile {
    file: String,
    /// The error messages, each of which names its line.
    pub problems: Vec<String>,
}

impl fmt::Display for InvalidFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, problems } = self;
        write!(
            formatter,
            "{file} cannot be used, so nothing was sent:\n  {}",
            problems.join("\n  ")
        )
    }
}

impl std::error::Error for InvalidFile {}
