//! Printing Java stacks: every thread's on `SIGQUIT`, and the current one's when the VM crashes.

use std::ffi::{c_int, c_void};
use std::io::{self, Write};

use siphon_runtime::stack::Frames;
use siphon_runtime::{Cx, Thread};
use siphon_tooling::{attach, diagnosis};

use crate::{commands, tools};

const MAX_CRASH_FRAMES: usize = 40;

/// Writes a line at a time, so that a damaged stack is printed as far as it can be read.
fn write_stack(out: &mut impl Write, frames: Frames<'_>) -> io::Result<()> {
    frames.activations().take(MAX_CRASH_FRAMES).try_for_each(|activation| {
        let method = activation.method;
        let place = match activation.pc() {
            None => "native".into(),
            Some(pc) => method.line_number(pc).map_or(format!("pc {pc}"), |line| format!("line {line}, pc {pc}")),
        };
        let tier = if activation.is_compiled() { ", compiled" } else { "" };
        writeln!(out, "\tat {}.{}({place}{tier})", method.class(), method.name())
    })
}

/// A closed output is no reason to stop the program.
pub fn print(cx: &mut Cx, text: &str) {
    _ = cx.blocked(|| io::stdout().write_all(text.as_bytes()));
}

pub fn print_threads(cx: &mut Cx) {
    let text = commands::thread_dump(cx, false) + "Heap\n" + &diagnosis::heap_info() + "\n";
    print(cx, &text);
}

/// Answers `SIGQUIT`, which a tool also sends when it wants to attach.
pub fn dump_threads(cx: &mut Cx) {
    if !cx.blocked(|| attach::is_wanted() && tools::listen()) {
        print_threads(cx);
    }
}

/// Runs once for a signal. When it returns or faults, the default action ends the process.
extern "C" fn report_crash(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    let out = &mut io::stderr();
    if signal != libc::SIGABRT {
        let pc = context.uc_mcontext.gregs[libc::REG_RIP as usize] as *const c_void;
        // SAFETY: the kernel gives these signals an address.
        let address = unsafe { info.si_addr() };
        _ = writeln!(out, "siphon: fatal error: signal {signal} at address {address:?}, pc {pc:?}{}", place_of(pc));
    }
    if let Some(thread) = Thread::current() {
        _ = writeln!(out, "Java frames, as of this thread's last call into the VM or native code:");
        // SAFETY: the frames are this thread's own. If they have changed since, at worst this faults again.
        _ = write_stack(out, unsafe { Frames::of(thread) });
    }
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}

/// The program survives a fault in a file that it has mapped. Any other is a crash.
extern "C" fn handle_bus_error(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    // SAFETY: the kernel gives this signal an address.
    let address = unsafe { info.si_addr() }.addr();
    if info.si_code == libc::BUS_ADRERR && Thread::current().is_some_and(|thread| thread.note_memory_fault(address)) {
        return crate::arch::skip_instruction(context);
    }
    // SAFETY: restoring the default action has no preconditions.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
    report_crash(signal, info, context);
}

/// The file that holds some machine code and the offset in it, as `addr2line` takes them.
fn place_of(pc: *const c_void) -> String {
    // SAFETY: `dladdr` takes any address, and on success names a file.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(pc, &mut info) == 0 {
            return String::new();
        }
        let file = std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy();
        format!(" ({file}+{:#x})", pc.addr() - info.dli_fbase.addr())
    }
}

/// A panic aborts, and so is reported too.
pub fn install_crash_handlers() {
    let describe = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        describe(panic);
        std::process::abort();
    }));
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT] {
        // SAFETY: zeros are a valid action, and the handler takes what `SA_SIGINFO` passes.
        unsafe {
            let (sa_sigaction, sa_flags) = match signal {
                libc::SIGBUS => (handle_bus_error as *const () as usize, libc::SA_SIGINFO),
                _ => (report_crash as *const () as usize, libc::SA_SIGINFO | libc::SA_RESETHAND | libc::SA_ONSTACK),
            };
            let action = libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() };
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
