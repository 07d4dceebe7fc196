//! The `Retry-After` header.

use std::time::{Duration, SystemTime};

/// Returns the wait that the server asks for, unclamped.
pub(crate) fn parse_retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    let value = value.trim();
    if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(value.parse().unwrap_or(u64::MAX)));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(now).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use proptest::prelude::*;

    use super::{Duration, parse_retry_after as parse};
    use crate::runtime::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn integer_seconds_are_read_as_they_are(seconds: u64) {
            prop_assert_eq!(parse(&seconds.to_string(), UNIX_EPOCH), Some(Duration::from_secs(seconds)));
        }

        #[test]
        fn too_many_digits_saturate(digits in "[1-9][0-9]{20,60}") {
            prop_assert_eq!(parse(&digits, UNIX_EPOCH), Some(Duration::from_secs(u64::MAX)));
        }

        #[test]
        fn a_date_gives_the_time_left_or_zero(date in 0..1_u64 << 33, now_ms in 0..1000_u64 << 33) {
            let (date, now) = (Duration::from_secs(date), Duration::from_millis(now_ms));
            let header = httpdate::fmt_http_date(UNIX_EPOCH + date);
            prop_assert_eq!(parse(&header, UNIX_EPOCH + now), Some(date.saturating_sub(now)));
        }

        #[test]
        fn any_other_value_is_no_hint(value in r"[-+][0-9]+|[0-9]+[.,e ][0-9]+|[0-9]+m?s|[^0-9]*") {
            prop_assert_eq!(parse(&value, UNIX_EPOCH), None);
        }
    }
}
