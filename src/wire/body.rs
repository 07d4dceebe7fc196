//! Serializes a request body without parsing its template data again.
//!
//! serde_json embeds JSON text only as a `RawValue`, and making one validates it, which costs as much
//! as serializing did. So our own serializer takes it as bytes, which no generated type otherwise
//! emits. `Serialize` can't ask which serializer it has, hence the thread-local.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Serialize, Serializer, ser};
use serde_json::ser::{CompactFormatter, Formatter};
use serde_json::value::RawValue;

use super::write_finite;
use crate::runtime::Payload;

/// The size below which data is copied into the body, which is cheaper than a separate chunk.
const MIN_PIECE_BYTES: usize = 64 << 10;
/// Spare capacity, in bytes, for a render's fields other than its data.
const ROOM: usize = 256;
/// A placeholder for data that was set aside. JSON text never contains this byte.
const GAP: u8 = 0;

enum Writing {
    NoRequest,
    Whole,
    /// A parameter or a form, in which a float with no fraction is written without `.0`.
    Plain,
    /// A body in several chunks, with the large data that has been set aside so far.
    InPieces(Vec<Bytes>),
}

thread_local! {
    /// The current mode. Only `write` sets it, and `write` runs no user code and never yields.
    static WRITING: RefCell<Writing> = const { RefCell::new(Writing::NoRequest) };
}

/// A buffer that reserves `ROOM` beyond a large write, so the fields after the data don't double it.
struct Text(Vec<u8>);

impl io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > ROOM {
            self.0.reserve(bytes.len() + ROOM);
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Verbatim {
    is_plain: bool,
}

impl Formatter for Verbatim {
    fn write_f64<W: io::Write + ?Sized>(&mut self, writer: &mut W, number: f64) -> io::Result<()> {
        if self.is_plain {
            write!(writer, "{number}")
        } else {
            CompactFormatter.write_f64(writer, number)
        }
    }

    fn write_byte_array<W: io::Write + ?Sized>(
        &mut self,
        writer: &mut W,
        json: &[u8],
    ) -> io::Result<()> {
        writer.write_all(json)
    }
}

fn write(request: &impl Serialize, writing: Writing) -> serde_json::Result<(Vec<u8>, Writing)> {
    let formatter = Verbatim { is_plain: matches!(writing, Writing::Plain) };
    let mut serializer =
        serde_json::Serializer::with_formatter(Text(Vec::with_capacity(ROOM)), formatter);
    let outer = WRITING.replace(writing);
    let written = write_finite(request, |request| request.serialize(&mut serializer));
    let writing = WRITING.replace(outer);
    written.map(|()| (serializer.into_inner().0, writing))
}

/// Serializes like `serde_json::to_vec`, but omits the `readOnly` fields.
pub(crate) fn to_body(request: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    write(request, Writing::Whole).map(|(body, _)| body)
}

/// Serializes a parameter or form like [`to_body`], but writes `42.0` as `42` and uses no exponents.
pub(crate) fn to_plain(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    write(value, Writing::Plain).map(|(json, _)| json)
}

/// Serializes a nested value in the same mode as the value that contains it.
pub(super) fn to_part(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    if WRITING.with_borrow(|writing| matches!(writing, Writing::Plain)) {
        to_plain(value)
    } else if is_in_request() {
        to_body(value)
    } else {
        write_finite(value, |value| serde_json::to_vec(value))
    }
}

/// Produces the same bytes as [`to_body`], but shares large data with the request without copying.
pub(crate) fn to_payload(request: &impl Serialize) -> serde_json::Result<Payload> {
    let (text, set_aside) = match write(request, Writing::InPieces(Vec::new()))? {
        (text, Writing::InPieces(set_aside)) if !set_aside.is_empty() => (text, set_aside),
        (text, _) => return Ok(Payload::Whole(text.into())),
    };
    let (mut pieces, mut set_aside) = (VecDeque::new(), set_aside.into_iter());
    for between in text.split(|byte| *byte == GAP) {
        pieces.extend((!between.is_empty()).then(|| Bytes::copy_from_slice(between)));
        pieces.extend(set_aside.next());
    }
    Ok(Payload::Pieces(pieces))
}

pub(super) fn is_in_request() -> bool {
    WRITING.with_borrow(|writing| !matches!(writing, Writing::NoRequest))
}

/// Serializes `json` verbatim. It must be valid JSON.
pub(super) fn embed<S: Serializer>(json: &Arc<String>, serializer: S) -> Result<S::Ok, S::Error> {
    if !is_in_request() {
        return serde_json::from_str::<&RawValue>(json)
            .map_err(ser::Error::custom)?
            .serialize(serializer);
    }
    let bytes = WRITING.with_borrow_mut(|writing| match writing {
        Writing::InPieces(set_aside) if json.len() >= MIN_PIECE_BYTES => {
            set_aside.push(Bytes::from_owner(Shared(Arc::clone(json))));
            &[GAP]
        }
        _ => json.as_bytes(),
    });
    serializer.serialize_bytes(bytes)
}

struct Shared(Arc<String>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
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

    #[test]
    fn large_data_is_shared_and_the_pieces_are_the_same_bytes() {
        let large = Data::new(&serde_json::json!({ "a": "\0".repeat(100_000) })).unwrap();
        let request = ("\0", &large, Data::default(), &large);
        let payload = super::to_payload(&request).unwrap();
        assert_eq!(payload.joined(), serde_json::to_vec(&request).unwrap());
        let crate::runtime::Payload::Pieces(pieces) = payload else { panic!("it was copied") };
        assert_eq!(pieces[1].as_ptr(), large.as_json().as_ptr());
    }
}
