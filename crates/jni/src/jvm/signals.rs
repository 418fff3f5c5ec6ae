//! Delivering signals to `jdk.internal.misc.Signal`.
//!
//! A handler only counts its signal and wakes the Signal Dispatcher thread, which calls Java.

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char, c_int};
use std::io;
use std::mem::zeroed;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use libc::*;
use siphon_runtime::thread::NATIVE_STACK_RESERVE;
use siphon_runtime::{Cx, KnownClass, KnownMethod, Thread, vm};

use crate::host::host;
use crate::threads::{Group, become_java_thread};

/// How the class library names the handler that dispatches to Java, and a refusal.
const JAVA_HANDLER: sighandler_t = 2;
const REFUSED: sighandler_t = sighandler_t::MAX;

static SIGNAL: KnownClass = KnownClass::new("jdk/internal/misc/Signal");
static DISPATCH: KnownMethod = KnownMethod::new(&SIGNAL, "dispatch", "(I)V");

/// A semaphore, because posting one is among the few things that a signal handler may do.
struct Semaphore(UnsafeCell<sem_t>);

// SAFETY: the C library synchronises a semaphore's operations.
unsafe impl Sync for Semaphore {}

// SAFETY: a `sem_t` is plain bytes until `sem_init`.
static ARRIVED: Semaphore = Semaphore(UnsafeCell::new(unsafe { zeroed() }));
static PENDING: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];
/// A bit for each signal that has ever come.
static SEEN: AtomicU64 = AtomicU64::new(0);

pub fn has_received(signal: c_int) -> bool {
    SEEN.load(Ordering::SeqCst) & 1 << (signal - 1) != 0
}

extern "C" fn note(signal: c_int) {
    SEEN.fetch_or(1 << (signal - 1), Ordering::SeqCst);
    PENDING[signal as usize].fetch_add(1, Ordering::SeqCst);
    // SAFETY: the semaphore is initialised before any handler is installed.
    unsafe { sem_post(ARRIVED.0.get()) };
}

/// Unlike `SIG_IGN`, a handler is not inherited by child processes.
extern "C" fn ignore(_: c_int) {}

/// Returns the previous handler, or [`REFUSED`]. Without a new one it changes nothing.
fn swap_handler(signal: c_int, handler: Option<sighandler_t>) -> sighandler_t {
    // SAFETY: zeros are a valid action with an empty mask.
    unsafe {
        let new = handler.map(|handler| sigaction { sa_sigaction: handler, sa_flags: SA_RESTART, ..zeroed() });
        let mut old: sigaction = zeroed();
        let new = new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        if sigaction(signal, new, &mut old) == 0 { old.sa_sigaction } else { REFUSED }
    }
}

fn address_of(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Starts the dispatcher, which attaches to the VM only when the first signal comes. Part of boot.
pub fn start_signal_dispatcher() -> io::Result<()> {
    // SAFETY: nothing uses the semaphore yet.
    unsafe { sem_init(ARRIVED.0.get(), 0, 0) };
    for signal in [SIGPIPE, SIGXFSZ] {
        swap_handler(signal, Some(address_of(ignore)));
    }
    if !vm().options.reduce_signal_usage {
        swap_handler(SIGQUIT, Some(address_of(note)));
    }
    let builder = std::thread::Builder::new().name("Signal Dispatcher".into());
    builder.stack_size(vm().options.stack_bytes + NATIVE_STACK_RESERVE).spawn(run_dispatcher).map(drop)
}

fn next_signal() -> c_int {
    loop {
        let take =
            |count: &AtomicU32| count.try_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1)).is_ok();
        if let Some(signal) = PENDING.iter().position(take) {
            return signal as c_int;
        }
        // SAFETY: the semaphore is initialised.
        unsafe { sem_wait(ARRIVED.0.get()) };
    }
}

fn run_dispatcher() -> io::Result<()> {
    let mut signal = next_signal();
    let thread = Thread::attach()?;
    loop {
        thread.enter(|cx| cx.scope(|cx| dispatch(cx, signal)));
        signal = next_signal();
    }
}

fn dispatch(cx: &mut Cx, signal: c_int) {
    if signal == SIGQUIT {
        return (host().dump_threads)(cx);
    }
    let attached = match cx.current_thread() {
        Some(_) => Ok(()),
        None => become_java_thread(cx, Group::System, Some("Signal Dispatcher".into()), true),
    };
    if let Err(thrown) = attached.and_then(|()| cx.call(&DISPATCH, &[signal.into()])) {
        let exception = cx.catch(thrown);
        eprintln!("siphon: {} occurred while dispatching signal {signal}", cx.class_of(exception));
    }
}

#[unsafe(export_name = "JVM_RegisterSignal")]
extern "C" fn register(signal: c_int, handler: sighandler_t) -> sighandler_t {
    match signal {
        SIGSEGV | SIGILL | SIGFPE | SIGQUIT => return REFUSED,
        SIGHUP | SIGINT | SIGTERM if vm().options.reduce_signal_usage => return REFUSED,
        // A process started under `nohup`, or in the background, keeps ignoring them.
        SIGHUP | SIGINT | SIGTERM if swap_handler(signal, None) == SIG_IGN => return SIG_IGN,
        _ => {}
    }
    let old = swap_handler(signal, Some(if handler == JAVA_HANDLER { address_of(note) } else { handler }));
    if old == address_of(note) { JAVA_HANDLER } else { old }
}

#[unsafe(export_name = "JVM_RaiseSignal")]
extern "C" fn raise_signal(signal: c_int) -> bool {
    let ends_process = matches!(signal, SIGHUP | SIGINT | SIGTERM);
    let unhandled = ends_process && (vm().options.reduce_signal_usage || swap_handler(signal, None) == SIG_IGN);
    // SAFETY: `raise` has no preconditions.
    !unhandled && unsafe { raise(signal) } == 0
}

#[unsafe(export_name = "JVM_FindSignal")]
unsafe extern "C" fn find(name: *const c_char) -> c_int {
    const SIGCLD: c_int = SIGCHLD;
    macro_rules! named {
        ($($signal:ident)*) => { [$((stringify!($signal), $signal)),*] };
    }
    let signals = named! {
        SIGABRT SIGALRM SIGBUS SIGCHLD SIGCLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGKILL SIGPIPE SIGPOLL SIGPROF
        SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
        SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
    };
    // SAFETY: libjava passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    signals.iter().find(|(known, _)| &known.as_bytes()["SIG".len()..] == name).map_or(-1, |&(_, signal)| signal)
}
