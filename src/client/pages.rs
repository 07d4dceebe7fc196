//! Turns a paginated list into one stream of its items.

use std::collections::HashSet;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;

use super::paging::{Fetch, Pages, Paging};
use super::pending::Task;
use super::{Call, Client, Scope};
use crate::error::{Error, ErrorKind};
use crate::response::Response;

/// The items and the paging fields of one response.
pub(crate) struct Page<Item> {
    pub(crate) items: Vec<Item>,
    /// The cursor of the next page, or null.
    pub(crate) next: Value,
    /// The number of items in the entire list, or null.
    pub(crate) total: Value,
}

impl<'a, T: Send + 'a, Op: 'a> Call<'a, T, Op> {
    pub(crate) fn paged<F>(
        client: &'a Client,
        name: &'static str,
        (setter, paging): (&'static str, Paging),
        work: impl Fn(Scope) -> F + Send + Sync + 'a,
    ) -> Self
    where
        F: Future<Output = Result<Response<T>, Error>> + Send + 'a,
    {
        let fetch: Arc<Fetch<'a, Response<T>>> = Arc::new(move |scope| Box::pin(work(scope)));
        let first = Arc::clone(&fetch);
        let mut call = Self::new(client, name, move |scope| first(scope));
        call.0.pages = Some(Pages { setter, paging, fetch });
        call
    }

    pub(crate) fn walk<Item: Send + 'a>(
        self,
        split: fn(T) -> Page<Item>,
    ) -> impl Stream<Item = Result<Item, Error>> + Send + Unpin + 'a {
        let start = (Some(Ok(self)), PagingState::default());
        let pages = stream::unfold(start, move |(next, mut state)| async move {
            let fetched = match next? {
                Ok(call) => call.fetch_page(split, &mut state).await,
                Err(error) => Err(error),
            };
            let (items, next) = match fetched {
                Ok((items, next)) => (items.into_iter().map(Ok).collect(), next),
                Err(error) => (vec![Err(error)], None),
            };
            Some((stream::iter(items), (next, state)))
        });
        Box::pin(pages.flatten().fuse())
    }

    /// Fetches one page, and returns its items and what follows: nothing, the next call, or an error.
    async fn fetch_page<Item>(
        mut self,
        split: fn(T) -> Page<Item>,
        state: &mut PagingState,
    ) -> Result<(Vec<Item>, Option<Result<Self, Error>>), Error> {
        let (client, name, options) = (self.0.client, self.0.name, self.0.options.clone());
        let pages = self.0.pages.take();
        let pages =
            pages.ok_or_else(|| Error::invalid(format!("`{name}` has no pages to follow")))?;
        let (setter, paging, fetch) = (pages.setter, pages.paging, Arc::clone(&pages.fetch));
        let given = options.extras.given(setter).transpose()?;
        let mut place: Value =
            given.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        if let (Value::Null, Paging::Number { first } | Paging::Offset { first }) = (&place, paging)
        {
            place = first.into();
            self = self.set(setter, first);
        }

        let response = self.await?;
        let (body, page) = (response.body.clone(), split(response.into_inner()));
        let next = match paging {
            Paging::Cursor => state.next_cursor(&place, &page.next),
            Paging::Number { first } => state.next_number(&place, first, body, &page)?.map(Ok),
            Paging::Offset { first } => state.next_offset(&place, first, body, &page)?.map(Ok),
        };
        let call_of = |place: Value| {
            let mut task = Task::new(client, name, options, move |scope| fetch(scope));
            task.pages = Some(pages);
            Self(task, PhantomData).set(setter, place)
        };
        Ok((page.items, next.map(|place| place.map(call_of))))
    }
}

/// The paging state so far. Each `next_*` method returns the position of the next page, if any.
#[derive(Default)]
struct PagingState {
    cursors: HashSet<String>,
    last_body: Option<Bytes>,
    /// The number of items up to here. It is unknown if paging by number began after the first page.
    count: Option<i64>,
}

impl PagingState {
    fn next_cursor(&mut self, own: &Value, next: &Value) -> Option<Result<Value, Error>> {
        if next.is_null() || next == "" {
            return None;
        }
        self.cursors.insert(own.to_string());
        let should_repeat = self.cursors.contains(&next.to_string());
        Some(if should_repeat { Err(repeated_page_error("a cursor")) } else { Ok(next.clone()) })
    }

    fn next_number<Item>(
        &mut self,
        own: &Value,
        first: i64,
        body: Bytes,
        page: &Page<Item>,
    ) -> Result<Option<Value>, Error> {
        let number = own.as_i64().unwrap_or(i64::MAX);
        let before = if number == first { Some(0) } else { self.count };
        self.count = before.map(|before| before.saturating_add(page.items.len() as i64));
        Ok(self.has_more(body, page)?.then(|| number.saturating_add(1).into()))
    }

    fn next_offset<Item>(
        &mut self,
        own: &Value,
        first: i64,
        body: Bytes,
        page: &Page<Item>,
    ) -> Result<Option<Value>, Error> {
        let next = own.as_i64().unwrap_or(i64::MAX).saturating_add(page.items.len() as i64);
        self.count = Some(next.saturating_sub(first));
        Ok(self.has_more(body, page)?.then(|| next.into()))
    }

    /// Returns whether more pages follow. Fails on a repeated page, as when the parameter is ignored.
    fn has_more<Item>(&mut self, body: Bytes, page: &Page<Item>) -> Result<bool, Error> {
        if self.last_body.as_ref() == Some(&body) {
            return Err(repeated_page_error("the same page"));
        }
        self.last_body = Some(body);
        let has_all = self.count.zip(page.total.as_i64()).is_some_and(|(count, all)| count >= all);
        Ok(!page.items.is_empty() && !has_all)
    }
}

fn repeated_page_error(what: &str) -> Error {
    let problem =
        format!("Invalid response: {what} was returned twice, so the list would never end");
    Error::new(ErrorKind::InvalidResponse, problem)
}
