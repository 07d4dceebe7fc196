//! How a call asks for another page of a list.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::Scope;
use crate::error::Error;

pub(super) type Fetch<'a, T> = dyn Fn(Scope) -> BoxFuture<'a, Result<T, Error>> + Send + Sync + 'a;

/// The data needed to repeat a call for another page.
pub(super) struct Pages<'a, T> {
    /// The setter of the parameter that chooses the page.
    pub(super) setter: &'static str,
    pub(super) paging: Paging,
    pub(super) fetch: Arc<Fetch<'a, T>>,
}

/// The kind of value that the paging parameter takes.
#[derive(Clone, Copy)]
pub(crate) enum Paging {
    /// The cursor that the previous page returned.
    Cursor,
    /// The page's number.
    Number { first: i64 },
    /// The offset of the page's first item.
    Offset { first: i64 },
}
