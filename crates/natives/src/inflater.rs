//! `java.util.zip.Inflater`, which class loaders wait for. The JDK's own zlib takes longer over the same bytes.
//!
//! The library checks every range, and calls these under the lock of the stream's owner.

use siphon_jni::native;
use siphon_runtime::exceptions::{ILLEGAL_ARGUMENT, INTERNAL};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, Thrown};
use zlib_rs::adler32::adler32;
use zlib_rs::{Inflate, InflateError, InflateFlush, Status};

static INFLATER: KnownClass = KnownClass::new("java/util/zip/Inflater");
static INPUT_CONSUMED: KnownField<i32> = KnownField::new(&INFLATER, "inputConsumed");
static OUTPUT_CONSUMED: KnownField<i32> = KnownField::new(&INFLATER, "outputConsumed");
static DATA_FORMAT: KnownClass = KnownClass::new("java/util/zip/DataFormatException");

const WINDOW_BITS: u8 = 15;
/// The most that is read or written between two safepoints.
const STEP_BYTES: usize = 256 << 10;

/// A call's result holds the bytes read, and then these.
const WRITTEN_SHIFT: u32 = 31;
const FINISHED: i64 = 1 << 62;
const NEEDS_DICTIONARY: i64 = 1 << 63;

struct Stream {
    inflate: Inflate,
    has_header: bool,
    /// Of the output so far, if there is a header.
    checksum: u32,
    /// Of the dictionary that was last asked for, until inflating goes on.
    dictionary: Option<u32>,
}

fn stream<'a>(address: i64) -> &'a mut Stream {
    // SAFETY: the library passes what `init` returned, until it calls `end`, and one thread at a time.
    unsafe { &mut *(address as *mut Stream) }
}

/// Part of an array, or else of direct memory.
#[derive(Clone, Copy)]
struct Region<'s> {
    array: Option<Handle<'s>>,
    start: usize,
    length: usize,
}

impl<'s> Region<'s> {
    fn of(array: Handle<'s>, offset: i32, length: i32) -> Region<'s> {
        Region { array: Some(array), start: offset as usize, length: length as usize }
    }

    fn at(address: i64, length: i32) -> Region<'s> {
        Region { array: None, start: address as usize, length: length as usize }
    }

    /// At most `most` bytes from `offset` on, where they are until the next safepoint.
    fn part(self, cx: &Cx, offset: usize, most: usize) -> *mut [u8] {
        let address = self.array.map_or(0, |array| cx.get(array).data().addr()) + self.start + offset;
        // An empty direct buffer may have no address.
        std::ptr::slice_from_raw_parts_mut(address.max(1) as *mut u8, most.min(self.length - offset))
    }
}

#[native(static "java/util/zip/Inflater.init")]
fn init(_: &mut Cx, is_raw: bool) -> i64 {
    let (inflate, has_header) = (Inflate::new(!is_raw, WINDOW_BITS), !is_raw);
    Box::into_raw(Box::new(Stream { inflate, has_header, checksum: has_header.into(), dictionary: None })) as i64
}

#[native(static "java/util/zip/Inflater.reset")]
fn reset(_: &mut Cx, address: i64) {
    let stream = stream(address);
    stream.inflate.reset(stream.has_header);
    (stream.checksum, stream.dictionary) = (stream.has_header.into(), None);
}

#[native(static "java/util/zip/Inflater.end")]
fn end(_: &mut Cx, address: i64) {
    // SAFETY: this is the box that `init` made, and its last use.
    drop(unsafe { Box::from_raw(address as *mut Stream) });
}

#[native(static "java/util/zip/Inflater.getAdler")]
fn checksum(_: &mut Cx, address: i64) -> i32 {
    stream(address).dictionary.unwrap_or(stream(address).checksum) as i32
}

fn set_dictionary(cx: &mut Cx, address: i64, dictionary: Region) -> Result<(), Thrown> {
    // SAFETY: the region is valid, and there is no safepoint.
    let outcome = stream(address).inflate.set_dictionary(unsafe { &*dictionary.part(cx, 0, usize::MAX) });
    outcome.map(drop).map_err(|_| cx.throw_without_message(&ILLEGAL_ARGUMENT))
}

#[native(static "java/util/zip/Inflater.setDictionary")]
fn set_dictionary_array(cx: &mut Cx, address: i64, bytes: Handle, offset: i32, length: i32) -> Result<(), Thrown> {
    set_dictionary(cx, address, Region::of(bytes, offset, length))
}

#[native(static "java/util/zip/Inflater.setDictionaryBuffer")]
fn set_dictionary_buffer(cx: &mut Cx, address: i64, start: i64, length: i32) -> Result<(), Thrown> {
    set_dictionary(cx, address, Region::at(start, length))
}

fn inflate(cx: &mut Cx, this: Handle, address: i64, input: Region, output: Region) -> Result<i64, Thrown> {
    let (stream, mut read, mut written) = (stream(address), 0, 0);
    stream.dictionary = None;
    let flags = loop {
        let (from, to) = (input.part(cx, read, STEP_BYTES), output.part(cx, written, STEP_BYTES));
        let overlap = from.addr() < to.addr() + to.len() && to.addr() < from.addr() + from.len();
        // SAFETY: the regions are valid until the poll, and the input is a copy if they overlap.
        let (from, to) = unsafe { (if overlap { &(*from).to_vec()[..] } else { &*from }, &mut *to) };
        let before = (stream.inflate.total_in(), stream.inflate.total_out());
        let outcome = stream.inflate.decompress(from, to, InflateFlush::SyncFlush);
        let step = ((stream.inflate.total_in() - before.0) as usize, (stream.inflate.total_out() - before.1) as usize);
        (read, written) = (read + step.0, written + step.1);
        if stream.has_header {
            stream.checksum = adler32(stream.checksum, &to[..step.1]);
        }
        match outcome {
            Ok(Status::StreamEnd) => break FINISHED,
            Ok(_) if step.0 == STEP_BYTES || step.1 == STEP_BYTES => cx.poll(),
            Ok(_) => break 0,
            Err(InflateError::NeedDict { dict_id }) => {
                stream.dictionary = Some(dict_id);
                break NEEDS_DICTIONARY;
            }
            Err(error) => {
                cx.get(this).set(&INPUT_CONSUMED, read as i32);
                cx.get(this).set(&OUTPUT_CONSUMED, written as i32);
                let class = if error == InflateError::DataError { &DATA_FORMAT } else { &INTERNAL };
                return Err(cx.throw(class, stream.inflate.error_message().unwrap_or(error.as_str())));
            }
        }
    };
    Ok(flags | (written as i64) << WRITTEN_SHIFT | read as i64)
}

/// Declares one of the four natives, whose regions are each an array, an offset and a length, or an address and a length.
macro_rules! inflating {
    ($method:literal $name:ident: $input:ident($($from:ident: $from_type:ty),*) $output:ident($($to:ident: $to_type:ty),*)) => {
        #[native($method)]
        #[allow(clippy::too_many_arguments)]
        fn $name(cx: &mut Cx, this: Handle, address: i64, $($from: $from_type,)* $($to: $to_type),*) -> Result<i64, Thrown> {
            inflate(cx, this, address, Region::$input($($from),*), Region::$output($($to),*))
        }
    };
}

inflating!("java/util/zip/Inflater.inflateBytesBytes" array_to_array: of(a: Handle, b: i32, c: i32) of(x: Handle, y: i32, z: i32));
inflating!("java/util/zip/Inflater.inflateBytesBuffer" array_to_buffer: of(a: Handle, b: i32, c: i32) at(x: i64, y: i32));
inflating!("java/util/zip/Inflater.inflateBufferBytes" buffer_to_array: at(a: i64, b: i32) of(x: Handle, y: i32, z: i32));
inflating!("java/util/zip/Inflater.inflateBufferBuffer" buffer_to_buffer: at(a: i64, b: i32) at(x: i64, y: i32));
