//! Every thread's stack and locks, in the format that analysers of HotSpot's thread dumps read.

use std::fmt::{self, Write};

use siphon_runtime::jdk::{CLASS, THREAD_DAEMON, THREAD_PRIORITY};
use siphon_runtime::stack::Activation;
use siphon_runtime::thread::{ThreadStatus, World, name_of};
use siphon_runtime::{Cx, Raw};

use super::live::{ID, Live};
use super::obstacles::{EXCLUSIVE_OWNER, Obstacle, Reason, deadlocks, owned_synchronizers};
use super::summary::module_of;

const MAX_FRAMES: usize = 1024;

/// What the first and the second line of a thread's entry say of each status.
const STATES: [(ThreadStatus, &str, &str); 7] = [
    (ThreadStatus::Runnable, "runnable", "RUNNABLE"),
    (ThreadStatus::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "in Object.wait()", "WAITING (on object monitor)"),
    (ThreadStatus::WaitingTimed, "in Object.wait()", "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "waiting on condition", "WAITING (parking)"),
    (ThreadStatus::ParkedTimed, "waiting on condition", "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)"),
];

fn lock_name(lock: Raw) -> String {
    let mirrored = (lock.class() == CLASS.get()).then(|| format!(" for {}", lock.as_class()));
    format!("<{:#018x}> (a {}{})", lock.address(), lock.class(), mirrored.unwrap_or_default())
}

fn write_frame(out: &mut String, Activation { method, bci, .. }: Activation) -> fmt::Result {
    let class = method.class();
    let place = match (class.class_file().source_file(), method.line_number(bci)) {
        _ if method.is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => "Unknown Source".into(),
    };
    let module = module_of(class).map(|module| module + "/").unwrap_or_default();
    writeln!(out, "\tat {class}.{}({module}{place})", method.name())
}

fn write_stack(out: &mut String, world: &World, live: Live) -> fmt::Result {
    let (obstacle, monitors) = (Obstacle::of(world, live), world.monitor_entries(live.thread));
    for (depth, activation) in world.frames(live.thread).activations().take(MAX_FRAMES).enumerate() {
        write_frame(out, activation)?;
        let mut entered = monitors.iter().filter(|held| held.1 == Some(depth)).map(|held| held.0).collect::<Vec<_>>();
        if let Some(obstacle) = obstacle.as_ref().filter(|_| depth == 0) {
            let wait = match obstacle.reason {
                Reason::Entry => "waiting to lock",
                Reason::Notification => "waiting on",
                Reason::Parked => "parking to wait for ",
            };
            writeln!(out, "\t- {wait} {}", lock_name(obstacle.lock))?;
            entered.retain(|&lock| obstacle.reason != Reason::Entry || lock != obstacle.lock);
        }
        entered.into_iter().try_for_each(|lock| writeln!(out, "\t- locked {}", lock_name(lock)))?;
    }
    Ok(())
}

fn write_thread(out: &mut String, world: &World, live: Live) -> fmt::Result {
    let Live { thread, object } = live;
    let is_daemon = THREAD_DAEMON.get(object).unwrap_or_default();
    let priority = THREAD_PRIORITY.get(object).unwrap_or_default();
    let known = STATES.iter().find(|state| state.0 as i32 == live.status());
    let (doing, state) = known.map_or(("runnable", "NEW"), |state| (state.1, state.2));
    let clock = thread.statistics.cpu_clock.get();
    writeln!(
        out,
        "\"{}\" #{} {}prio={priority} os_prio=0 cpu={:.2}ms tid={:#018x} nid={:#x} {doing}  [{:#018x}]",
        name_of(object),
        object.get(&ID),
        if is_daemon { "daemon " } else { "" },
        clock.total().unwrap_or_default().as_secs_f64() * 1e3,
        std::ptr::from_ref(thread).addr(),
        clock.thread_id(),
        world.frames(thread).next().map_or(0, |frame| frame.fp()),
    )?;
    match world.current_thread(thread).filter(|&current| current != object) {
        Some(mounted) => writeln!(out, "   Carrying virtual thread #{}", mounted.get(&ID))?,
        None => writeln!(out, "   java.lang.Thread.State: {state}")?,
    }
    write_stack(out, world, live)?;
    writeln!(out)
}

fn write_synchronizers(out: &mut String, live: Live, owned: &[Raw]) -> fmt::Result {
    let own = owned.iter().filter(|lock| lock.reference(&EXCLUSIVE_OWNER) == Some(live.object));
    let own: Vec<_> = own.map(|&lock| lock_name(lock)).collect();
    let list = if own.is_empty() { "None".into() } else { own.join("\n\t- ") };
    writeln!(out, "   Locked ownable synchronizers:\n\t- {list}\n")
}

fn write_deadlock(out: &mut String, world: &World, cycle: &[Live]) -> fmt::Result {
    writeln!(out, "\nFound one Java-level deadlock:\n{:=<29}", "")?;
    for (live, obstacle) in cycle.iter().filter_map(|&live| Some((live, Obstacle::of(world, live)?))) {
        let (address, class) = (obstacle.lock.address(), obstacle.lock.class());
        writeln!(out, "\"{}\":", name_of(live.object))?;
        match obstacle.reason {
            Reason::Parked => writeln!(out, "  waiting for ownable synchronizer {address:#018x}, (a {class}),")?,
            _ => writeln!(out, "  waiting to lock monitor {address:#018x} (object {address:#018x}, a {class}),")?,
        }
        writeln!(out, "  which is held by \"{}\"\n", obstacle.owner.map(name_of).unwrap_or_default())?;
    }
    writeln!(out, "Java stack information for the threads listed above:\n{:=<51}", "")?;
    cycle.iter().try_for_each(|&live| {
        writeln!(out, "\"{}\":", name_of(live.object))?;
        write_stack(out, world, live)
    })
}

fn write_all(out: &mut String, world: &World, with_synchronizers: bool) -> fmt::Result {
    let owned = with_synchronizers.then(|| owned_synchronizers(world));
    for live in Live::all(world) {
        write_thread(out, world, live)?;
        owned.iter().try_for_each(|owned| write_synchronizers(out, live, owned))?;
    }
    let cycles = deadlocks(world, &[Reason::Entry, Reason::Parked]);
    cycles.iter().try_for_each(|cycle| write_deadlock(out, world, cycle))?;
    match cycles.len() {
        0 => Ok(()),
        1 => writeln!(out, "\nFound 1 deadlock.\n"),
        count => writeln!(out, "\nFound {count} deadlocks.\n"),
    }
}

/// Finding the locks of `java.util.concurrent` that each thread owns takes a search of the heap.
pub fn thread_dump(cx: &mut Cx, vm_title: &str, with_synchronizers: bool) -> String {
    let now = siphon_os::format_time(siphon_os::since_epoch(), c"%F %T", false);
    let mut text = format!("{now}\nFull thread dump {vm_title}:\n\n");
    cx.stop_the_world(|world| write_all(&mut text, world, with_synchronizers)).expect("a string takes any text");
    text
}
