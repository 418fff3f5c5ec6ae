//! What `Unsafe` asks of the scheduler.

use std::time::Duration;

use siphon_jni::native;
use siphon_runtime::{Cx, Handle, Thread};

use crate::clocks::current_time_millis;

/// `time` is in milliseconds since the epoch if it is absolute, and otherwise in nanoseconds, with zero for no limit.
#[native("jdk/internal/misc/Unsafe.park")]
fn park(cx: &mut Cx, _: Handle, is_absolute: bool, time: i64) {
    let timeout = match time {
        _ if is_absolute => Some(Duration::from_millis(time.saturating_sub(current_time_millis(cx)).max(0) as u64)),
        0 => None,
        _ => Some(Duration::from_nanos(time.max(0) as u64)),
    };
    cx.park(timeout);
}

#[native("jdk/internal/misc/Unsafe.unpark")]
fn unpark(cx: &mut Cx, _: Handle, thread: Option<Handle>) {
    if let Some(thread) = cx.get_nullable(thread).and_then(Thread::of) {
        thread.unpark();
    }
}

#[native("jdk/internal/misc/Unsafe.getLoadAverage0")]
fn load_average(cx: &mut Cx, _: Handle, averages: Handle, count: i32) -> i32 {
    let mut samples = [0.0; 3];
    // SAFETY: the buffer has room for as many samples as are asked for.
    let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(samples.len() as i32)) };
    cx.get(averages).set_elements(0, &samples[..count.max(0) as usize]);
    count
}
