//! What is wrong with a file. Reading goes on past a bad row, so that one run names many.

use std::cell::RefCell;
use std::fmt;

use anyhow::{Error, Result, ensure};

/// More would scroll the first off the screen.
const MAX_SHOWN: usize = 20;

/// The errors so far.
#[derive(Debug, Default)]
pub struct Problems {
    errors: RefCell<Vec<String>>,
}

impl Problems {
    /// Keeps the error of one row. It fails once there are enough to stop reading.
    pub fn note<T>(&self, result: Result<T>) -> Result<Option<T>> {
        let mut errors = self.errors.borrow_mut();
        let value = result.map_err(|error| errors.push(format!("{error:#}"))).ok();
        ensure!(errors.len() < MAX_SHOWN, "there may be more: the check stopped here");
        Ok(value)
    }

    pub(crate) fn has_errors(&self) -> bool {
        !self.errors.borrow().is_empty()
    }

    /// `fatal` is the error that ended the reading.
    pub(crate) fn into_errors(self, fatal: Option<Error>) -> Vec<String> {
        let mut errors = self.errors.into_inner();
        errors.extend(fatal.map(|error| format!("{error:#}")));
        errors
    }

    /// All the errors as one.
    pub fn finish(self, file: &str, fatal: Option<Error>) -> Result<()> {
        let problems = self.into_errors(fatal);
        ensure!(problems.is_empty(), Unusable { file: file.to_owned(), problems });
        Ok(())
    }
}

/// The error of a file that has problems.
#[derive(Debug)]
pub struct Unusable {
    file: String,
    /// Each names its line.
    pub problems: Vec<String>,
}

impl fmt::Display for Unusable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, problems } = self;
        write!(
            formatter,
            "{file} cannot be used, so nothing was sent:\n  {}",
            problems.join("\n  ")
        )
    }
}

impl std::error::Error for Unusable {}
