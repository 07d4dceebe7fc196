//! A list that comes page by page, as one stream of its items.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;

use super::pending::Task;
use super::{Call, Client, Scope};
use crate::error::{Error, ErrorKind};
use crate::response::Response;

type Fetch<'a, T> = dyn Fn(Scope) -> BoxFuture<'a, Result<T, Error>> + Send + Sync + 'a;

/// How to make a call again, for another page.
pub(super) struct Pages<'a, T> {
    /// The setter of the parameter that takes the cursor.
    cursor: &'static str,
    fetch: Arc<Fetch<'a, T>>,
}

impl<'a, T: Send + 'a> Call<'a, T> {
    pub(crate) fn paged<F>(
        client: &'a Client,
        name: &'static str,
        cursor: &'static str,
        work: impl Fn(Scope) -> F + Send + Sync + 'a,
    ) -> Self
    where
        F: Future<Output = Result<Response<T>, Error>> + Send + 'a,
    {
        let fetch: Arc<Fetch<'a, Response<T>>> = Arc::new(move |scope| Box::pin(work(scope)));
        let first = Arc::clone(&fetch);
        let mut call = Self::new(client, name, move |scope| first(scope));
        call.0.pages = Some(Pages { cursor, fetch });
        call
    }

    /// `split` takes a page apart into its items and the cursor of the next.
    pub(crate) fn walk<Item: Send + 'a>(
        self,
        split: fn(T) -> (Vec<Item>, Value),
    ) -> impl Stream<Item = Result<Item, Error>> + Send + Unpin + 'a {
        let first = Some(Ok(self));
        let pages = stream::unfold((first, HashSet::new()), move |(next, mut seen)| async move {
            let (items, next) = match fetch_page(next?, split, &mut seen).await {
                Ok((items, next)) => (items.into_iter().map(Ok).collect(), next),
                Err(error) => (vec![Err(error)], None),
            };
            Some((stream::iter(items), (next, seen)))
        });
        Box::pin(pages.flatten().fuse())
    }
}

/// The items of one page, and what follows them: nothing, the next call, or an error.
async fn fetch_page<'a, T: Send + 'a, Item>(
    call: Result<Call<'a, T>, Error>,
    split: fn(T) -> (Vec<Item>, Value),
    seen: &mut HashSet<Vec<u8>>,
) -> Result<(Vec<Item>, Option<Result<Call<'a, T>, Error>>), Error> {
    let Call(mut task) = call?;
    let pages = task.pages.take();
    let (client, name, options) = (task.client, task.name, task.options.clone());
    let pages = pages.ok_or_else(|| Error::invalid(format!("`{name}` has no pages to follow")))?;
    let (setter, fetch) = (pages.cursor, Arc::clone(&pages.fetch));
    let own_cursor = options.extras.given.iter().find(|(name, _)| *name == setter);
    seen.extend(own_cursor.and_then(|(_, json)| Some(json.as_ref().ok()?.to_vec())));

    let (items, cursor) = split(task.start().await?.into_inner());
    if cursor.is_null() || cursor == "" {
        return Ok((items, None));
    }
    let cursor = cursor.to_string().into_bytes();
    let next = if seen.contains(&cursor) {
        let problem = "Invalid response: a cursor came twice, so the list would never end";
        Err(Error::new(ErrorKind::InvalidResponse, problem))
    } else {
        let mut task = Task::new(client, name, options, move |scope| fetch(scope));
        task.pages = Some(pages);
        Ok(Call(task).give(setter, Ok(cursor)))
    };
    Ok((items, Some(next)))
}
