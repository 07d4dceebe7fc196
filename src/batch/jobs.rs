//! The sources that a batch can take its jobs from.

use futures_util::stream::{self, BoxStream, Stream, StreamExt};

use super::job::Job;

/// A `Vec<Job>`, or any `Stream` of jobs. `Kind` only tells the two apart, and is inferred.
pub trait Jobs<'a, Kind>: sealed::IntoStream<'a, Kind> {}

impl<'a, Kind, T: sealed::IntoStream<'a, Kind>> Jobs<'a, Kind> for T {}

mod sealed {
    use super::{BoxStream, Job, Stream, StreamExt, stream};

    pub trait IntoStream<'a, Kind> {
        fn into_job_stream(self) -> BoxStream<'a, Job>;
    }

    impl<'a, S: Stream<Item = Job> + Send + 'a> IntoStream<'a, ()> for S {
        fn into_job_stream(self) -> BoxStream<'a, Job> {
            self.boxed()
        }
    }

    impl<'a> IntoStream<'a, Job> for Vec<Job> {
        fn into_job_stream(self) -> BoxStream<'a, Job> {
            stream::iter(self).boxed()
        }
    }
}
