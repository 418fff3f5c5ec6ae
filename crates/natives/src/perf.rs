//! `jdk.internal.perf.Perf`. The library's own counters are not shared with other processes, so each lives in a plain
//! buffer. Those that another VM shares can be read.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use siphon_jni::{native, new_platform_string};
use siphon_runtime::exceptions::ILLEGAL_ARGUMENT;
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Reference, Thrown, Value, vm};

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

/// The newest file of counters that any user's directory has for a process that is running.
fn counters_of(process: u32) -> Option<PathBuf> {
    fs::metadata(format!("/proc/{process}")).ok()?;
    let directories = fs::read_dir("/tmp").ok()?.flatten();
    let directories = directories.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"hsperfdata_"));
    let files = directories.map(|directory| directory.path().join(process.to_string()));
    let dated = files
        .filter_map(|path| Some((fs::symlink_metadata(&path).ok().filter(Metadata::is_file)?.modified().ok()?, path)));
    dated.max().map(|(_, path)| path)
}

/// The library's own mapping, which it undoes when the buffer is collected.
fn map_file<'s>(cx: &mut Cx<'s>, path: &Path) -> Result<Option<Handle<'s>>, Thrown> {
    static STREAM: KnownClass = KnownClass::new("java/io/FileInputStream");
    static GET_CHANNEL: KnownMethod = KnownMethod::named(&STREAM, "getChannel");
    static CLOSE: KnownMethod = KnownMethod::named(&STREAM, "close");
    static CHANNEL: KnownClass = KnownClass::new("sun/nio/ch/FileChannelImpl");
    static SIZE: KnownMethod = KnownMethod::named(&CHANNEL, "size");
    static MAP: KnownMethod =
        KnownMethod::new(&CHANNEL, "map", "(Ljava/nio/channels/FileChannel$MapMode;JJ)Ljava/nio/MappedByteBuffer;");
    static MODE: KnownClass = KnownClass::new("java/nio/channels/FileChannel$MapMode");
    static READ_ONLY: KnownField<Reference> = KnownField::new(&MODE, "READ_ONLY");
    MODE.load(cx).and_then(|class| cx.initialize(class))?;
    let (class, name) = (STREAM.load(cx)?, new_platform_string(cx, path.as_os_str().as_encoded_bytes())?);
    let stream = cx.construct(class, "(Ljava/lang/String;)V", &[name.into()])?.into();
    let (channel, mode) = (cx.call(&GET_CHANNEL, &[stream])?, cx.get_field(None, READ_ONLY.field()));
    let size = cx.call(&SIZE, &[channel])?;
    let buffer = cx.call(&MAP, &[channel, mode, Value::Long(0), size])?;
    cx.call(&CLOSE, &[stream]).map(|_| buffer.reference())
}

/// Zero stands for this process.
#[native("jdk/internal/perf/Perf.attach0")]
fn attach<'s>(cx: &mut Cx<'s>, _: Handle<'s>, process: i32) -> Result<Option<Handle<'s>>, Thrown> {
    let process = if process == 0 { std::process::id() } else { process as u32 };
    match cx.blocked(|| counters_of(process)) {
        Some(path) => map_file(cx, &path),
        None => Err(cx.throw(&ILLEGAL_ARGUMENT, format_args!("Could not map the counters of process {process}"))),
    }
}

#[native("jdk/internal/perf/Perf.attach")]
fn attach_as_user<'s>(
    cx: &mut Cx<'s>,
    perf: Handle<'s>,
    _user: Option<Handle<'s>>,
    process: i32,
    _mode: i32,
) -> Result<Option<Handle<'s>>, Thrown> {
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
