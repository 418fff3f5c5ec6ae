//! The thread that runs the listeners of memory beans. It starts when a program first asks to be told something.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use siphon_classfile::BasicType;
use siphon_heap::RootSlot;
use siphon_jni::threads::{Group, become_java_thread};
use siphon_runtime::jdk::OBJECT;
use siphon_runtime::thread::NATIVE_STACK_RESERVE;
use siphon_runtime::{Cx, Handle, KnownClass, KnownMethod, Thread, Thrown, Value, vm};

use super::attributes::{START_TIME, millis};
use super::pools::{EXTENDED_COLLECTOR, MEMORY_USAGE, Manager, POOLS, Usage};

/// A collection cannot wait for a slow listener, so notices beyond these are lost.
const BACKLOG: usize = 4096;

/// What a `GcInfo` says of one collection.
#[derive(Clone)]
pub struct Record {
    pub number: i64,
    /// Since the VM started.
    pub pause: Range<Duration>,
    pub before: [Usage; POOLS.len()],
    pub after: [Usage; POOLS.len()],
}

pub enum Notice {
    Exceeded(RootSlot, Usage),
    Relieved(RootSlot),
    Collected(Manager, &'static str, Box<Record>),
}

static QUEUE: OnceLock<SyncSender<Notice>> = OnceLock::new();

pub fn post(notice: Notice) {
    _ = QUEUE.get().map(|queue| queue.try_send(notice));
}

pub fn start(cx: &mut Cx) -> Result<(), Thrown> {
    if QUEUE.get().is_none() {
        let (sender, notices) = mpsc::sync_channel(BACKLOG);
        let builder = std::thread::Builder::new().stack_size(vm().options.stack_bytes + NATIVE_STACK_RESERVE);
        if builder.name("Notification Thread".into()).spawn(|| run(notices)).is_err() {
            return Err(cx.throw_out_of_memory("unable to create native thread"));
        }
        // The thread of whoever loses this race ends without having attached.
        _ = QUEUE.set(sender);
    }
    Ok(())
}

fn run(notices: Receiver<Notice>) {
    for notice in notices {
        let Some(thread) = Thread::current().or_else(|| Thread::attach().ok()) else { continue };
        thread.enter(|cx| {
            // One listener's exception must not silence the others.
            cx.scope(|cx| deliver(cx, notice).unwrap_or_else(|thrown| _ = cx.catch(thrown)));
        });
    }
}

fn deliver(cx: &mut Cx, notice: Notice) -> Result<(), Thrown> {
    static SENSOR: KnownClass = KnownClass::new("sun/management/Sensor");
    static TRIGGER: KnownMethod = KnownMethod::new(&SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
    static CLEAR: KnownMethod = KnownMethod::new(&SENSOR, "clear", "()V");
    static NOTIFY: KnownMethod = KnownMethod::named(&EXTENDED_COLLECTOR, "createGCNotification");
    if cx.current_thread().is_none() {
        become_java_thread(cx, Group::System, Some("Notification Thread".into()), true)?;
    }
    match notice {
        Notice::Exceeded(sensor, usage) => {
            let usage = usage.to_java(cx)?;
            cx.call(&TRIGGER, &[cx.load_handle(sensor).into(), Value::Int(1), usage.into()])
        }
        Notice::Relieved(sensor) => cx.call(&CLEAR, &[cx.load_handle(sensor).into()]),
        Notice::Collected(collector, cause, record) => {
            let (bean, time) = (collector.bean(cx)?.into(), millis(*START_TIME + record.pause.end).into());
            let action = if collector == Manager::Full { "end of major GC" } else { "end of minor GC" };
            let (name, action) = (cx.new_string(collector.name())?.into(), cx.new_string(action)?.into());
            let (cause, info) = (cx.new_string(cause)?.into(), new_gc_info(cx, bean, &record)?.into());
            cx.call(&NOTIFY, &[bean, time, name, action, cause, info])
        }
    }
    .map(drop)
}

fn new_gc_info<'s>(cx: &mut Cx<'s>, collector: Value, record: &Record) -> Result<Handle<'s>, Thrown> {
    static GET_BUILDER: KnownMethod = KnownMethod::named(&EXTENDED_COLLECTOR, "getGcInfoBuilder");
    static GC_INFO: KnownClass = KnownClass::new("com/sun/management/GcInfo");
    const CONSTRUCTOR: &str = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
                               [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    let (builder, class, usage_class) =
        (cx.call(&GET_BUILDER, &[collector])?, GC_INFO.load(cx)?, MEMORY_USAGE.load(cx)?);
    let mut new_usages =
        |usages| cx.new_array_with(usage_class, usages, |cx, usage: Usage| usage.to_java(cx).map(Some));
    let (before, after) = (new_usages(record.before)?.into(), new_usages(record.after)?.into());
    let attributes = cx.new_array_with(OBJECT.get(), [vm().heap.workers() as i32], |cx, count| {
        cx.box_value(BasicType::Int, count.into())
    })?;
    let [number, start, end] = [record.number, millis(record.pause.start), millis(record.pause.end)].map(Value::Long);
    cx.construct(class, CONSTRUCTOR, &[builder, number, start, end, before, after, attributes.into()])
}
