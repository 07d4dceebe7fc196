//! Writing a request's body without parsing its template data again.
//!
//! serde_json embeds JSON text only as a `RawValue`, and making one validates it, which costs as much
//! as serializing did. So our own serializer takes it as bytes, which no generated type otherwise
//! emits. `Serialize` can't ask which serializer it has, hence the flag.

use std::cell::Cell;
use std::io;

use serde::{Serialize, Serializer, ser};
use serde_json::ser::Formatter;
use serde_json::value::RawValue;

thread_local! {
    /// Set only within `to_body`, which runs none of the user's code and never yields.
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

struct Verbatim;

impl Formatter for Verbatim {
    fn write_byte_array<W: io::Write + ?Sized>(
        &mut self,
        writer: &mut W,
        json: &[u8],
    ) -> io::Result<()> {
        writer.write_all(json)
    }
}

/// The bytes that `serde_json::to_vec` gives, without the `readOnly` fields.
pub(crate) fn to_body(request: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut serializer = serde_json::Serializer::with_formatter(Vec::with_capacity(256), Verbatim);
    let was_ours = IS_OURS.replace(true);
    let written = request.serialize(&mut serializer);
    IS_OURS.set(was_ours);
    written.map(|()| serializer.into_inner())
}

/// Whether a request's body is being written.
pub(super) fn is_in_request() -> bool {
    IS_OURS.get()
}

/// `json` must be valid.
pub(super) fn embed<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
    if IS_OURS.get() {
        return serializer.serialize_bytes(json.as_bytes());
    }
    serde_json::from_str::<&RawValue>(json).map_err(ser::Error::custom)?.serialize(serializer)
}

#[cfg(test)]
mod tests {
    use crate::wire::{Blob, Data};

    #[test]
    fn body_is_what_serde_json_writes_before_and_after() {
        let request = ([Data::from_json(r#"{"a": 1.50}"#).unwrap()], Blob::from(vec![1, 2]));
        let expected = br#"[[{"a": 1.50}],"AQI="]"#;
        assert_eq!(serde_json::to_vec(&request).unwrap(), expected);
        assert_eq!(super::to_body(&request).unwrap(), expected);
        assert_eq!(serde_json::to_vec(&request).unwrap(), expected);
    }
}
