//! A field that is read by two names: `x-formerly`.

use super::Maybe;

/// What has come under one of them.
pub(crate) type ByName<T> = Maybe<T>;

/// While it moves from one name to the other, a server may send both. A value under the new one wins.
pub(crate) fn either<T>(new: ByName<T>, former: ByName<T>) -> Maybe<T> {
    if new.value().is_some() || former.is_absent() { new } else { former }
}
