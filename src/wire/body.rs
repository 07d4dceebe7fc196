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
const MIN_CHUNK_BYTES: usize = 64 << 10;
/// Spare capacity, in bytes, for a render's fields other than its data.
const SPARE_CAPACITY: usize = 256;
/// A placeholder for data that was set aside. JSON text never contains this byte.
const PLACEHOLDER: u8 = 0;

enum Mode {
    NoRequest,
    Contiguous,
    /// A parameter or a form, in which a float with no fraction is written without `.0`.
    Plain,
    /// A body in several chunks, with the large data that has been set aside so far.
    Chunked(Vec<Bytes>),
}

thread_local! {
    /// The current mode. Only `write` sets it, and `write` runs no user code and never yields.
    static MODE: RefCell<Mode> = const { RefCell::new(Mode::NoRequest) };
}

/// A buffer that reserves `SPARE_CAPACITY` beyond a large write, so later fields do not double it.
struct Text(Vec<u8>);

impl io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > SPARE_CAPACITY {
            self.0.reserve(bytes.len() + SPARE_CAPACITY);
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

fn write(request: &impl Serialize, writing: Mode) -> serde_json::Result<(Vec<u8>, Mode)> {
    let formatter = Verbatim { is_plain: matches!(writing, Mode::Plain) };
    let mut serializer =
        serde_json::Serializer::with_formatter(Text(Vec::with_capacity(SPARE_CAPACITY)), formatter);
    let outer = MODE.replace(writing);
    let written = write_finite(request, |request| request.serialize(&mut serializer));
    let writing = MODE.replace(outer);
    written.map(|()| (serializer.into_inner().0, writing))
}

/// Serializes like `serde_json::to_vec`, but omits the `readOnly` fields.
pub(crate) fn to_body(request: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    write(request, Mode::Contiguous).map(|(body, _)| body)
}

/// Serializes a parameter or form like [`to_body`], but writes `42.0` as `42` and uses no exponents.
pub(crate) fn to_plain(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    write(value, Mode::Plain).map(|(json, _)| json)
}

/// Serializes a nested value in the same mode as the value that contains it.
pub(super) fn to_part(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    if MODE.with_borrow(|writing| matches!(writing, Mode::Plain)) {
        to_plain(value)
    } else if is_in_request() {
        to_body(value)
    } else {
        write_finite(value, |value| serde_json::to_vec(value))
    }
}

/// Produces the same bytes as [`to_body`], but shares large data with the request without copying.
pub(crate) fn to_payload(request: &impl Serialize) -> serde_json::Result<Payload> {
    let (text, set_aside) = match write(request, Mode::Chunked(Vec::new()))? {
        (text, Mode::Chunked(set_aside)) if !set_aside.is_empty() => (text, set_aside),
        (text, _) => return Ok(Payload::Contiguous(text.into())),
    };
    let (mut chunks, mut set_aside) = (VecDeque::new(), set_aside.into_iter());
    for between in text.split(|byte| *byte == PLACEHOLDER) {
        chunks.extend((!between.is_empty()).then(|| Bytes::copy_from_slice(between)));
        chunks.extend(set_aside.next());
    }
    Ok(Payload::Chunks(chunks))
}

pub(super) fn is_in_request() -> bool {
    MODE.with_borrow(|writing| !matches!(writing, Mode::NoRequest))
}

/// Serializes `json` verbatim. It must be valid JSON.
pub(super) fn embed<S: Serializer>(json: &Arc<String>, serializer: S) -> Result<S::Ok, S::Error> {
    if !is_in_request() {
        return serde_json::from_str::<&RawValue>(json)
            .map_err(ser::Error::custom)?
            .serialize(serializer);
    }
    let bytes = MODE.with_borrow_mut(|writing| match writing {
        Mode::Chunked(set_aside) if json.len() >= MIN_CHUNK_BYTES => {
            set_aside.push(Bytes::from_owner(Shared(Arc::clone(json))));
            &[PLACEHOLDER]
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
    fn large_data_is_shared_and_the_chunks_are_the_same_bytes() {
        let large = Data::new(&serde_json::json!({ "a": "\0".repeat(100_000) })).unwrap();
        let request = ("\0", &large, Data::default(), &large);
        let payload = super::to_payload(&request).unwrap();
        assert_eq!(payload.joined(), serde_json::to_vec(&request).unwrap());
        let crate::runtime::Payload::Chunks(chunks) = payload else { panic!("it was copied") };
        assert_eq!(chunks[1].as_ptr(), large.as_json().as_ptr());
    }
}
