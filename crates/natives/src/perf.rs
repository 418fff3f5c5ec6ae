//! `jdk.internal.perf.Perf`. The VM shares no counters with other processes, so each lives in a plain buffer.

use siphon_jni::native;
use siphon_runtime::exceptions::ILLEGAL_ARGUMENT;
use siphon_runtime::{Cx, Handle, KnownClass, KnownMethod, Thrown, vm};

static BYTE_BUFFER: KnownClass = KnownClass::new("java/nio/ByteBuffer");
static WRAP: KnownMethod = KnownMethod::new(&BYTE_BUFFER, "wrap", "([B)Ljava/nio/ByteBuffer;");

fn new_buffer<'s>(cx: &mut Cx<'s>, contents: &[u8]) -> Result<Option<Handle<'s>>, Thrown> {
    let bytes = cx.new_array_from(contents)?;
    Ok(cx.call(&WRAP, &[bytes.into()])?.reference())
}

#[native("jdk/internal/perf/Perf.createLong")]
fn create_long<'s>(
    cx: &mut Cx<'s>,
    _: Handle<'s>,
    _name: Handle<'s>,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Option<Handle<'s>>, Thrown> {
    new_buffer(cx, &value.to_ne_bytes())
}

#[native("jdk/internal/perf/Perf.createByteArray")]
fn create_byte_array<'s>(
    cx: &mut Cx<'s>,
    _: Handle<'s>,
    _name: Handle<'s>,
    _variability: i32,
    _units: i32,
    value: Handle<'s>,
    length: i32,
) -> Result<Option<Handle<'s>>, Thrown> {
    let mut contents = cx.get(value).elements::<u8>().to_vec();
    contents.resize(length.max(0) as usize, 0);
    new_buffer(cx, &contents)
}

#[native("jdk/internal/perf/Perf.attach0")]
fn attach<'s>(cx: &mut Cx<'s>, _: Handle<'s>, process: i32) -> Result<Handle<'s>, Thrown> {
    Err(cx.throw(&ILLEGAL_ARGUMENT, format_args!("Could not map the counters of process {process}")))
}

#[native("jdk/internal/perf/Perf.attach")]
fn attach_as_user<'s>(
    cx: &mut Cx<'s>,
    perf: Handle<'s>,
    _user: Option<Handle<'s>>,
    process: i32,
    _mode: i32,
) -> Result<Handle<'s>, Thrown> {
    attach(cx, perf, process)
}

#[native("jdk/internal/perf/Perf.detach")]
fn detach(_: &mut Cx, _: Handle, _buffer: Handle) {}

#[native("jdk/internal/perf/Perf.highResCounter")]
fn high_res_counter(_: &mut Cx, _: Handle) -> i64 {
    vm().started.elapsed().as_nanos() as i64
}

#[native("jdk/internal/perf/Perf.highResFrequency")]
fn high_res_frequency(_: &mut Cx, _: Handle) -> i64 {
    crate::clocks::NANOSECONDS_PER_SECOND
}
