//! Abrupt completion (JVMS 2.6.5, 2.10): finding the frame and handler that take the pending exception.

use siphon_classfile::Bci;
use siphon_layout::frame::Anchor;
use siphon_method_area::{Class, Method, Resolved};
use siphon_runtime::stack::{ENTRY_FRAME_BYTES, Frame, Frames, entry_return};
use siphon_runtime::{Cx, Thread, Thrown, vm};

use crate::operation::Flags;
use crate::profile::note;
use crate::registers::{Registers, steps};
use crate::steps::monitors::{Unstructured, release_monitors};
use crate::{arch, observer};

steps! {
    /// The current instruction has thrown, or its callee has.
    pub step Throw(r) {
        let Some(method) = r.frame_method() else {
            r.thread.header().anchor.set(Anchor::Stub(r.fp).to_word());
            // SAFETY: the exception is pending, and the adapter's caller is now the youngest frame.
            unsafe { unwind(r.thread) }
        };
        r.clear_stack();
        note(r, Flags::THREW);
        if let Some(decoded) = r.decoded() {
            let bci = decoded.bci(decoded.index_of(r.operation()));
            let handler = r.runtime(|cx| {
                let handler = find_handler(cx, method, bci);
                if let Some(observer) = observer::armed().filter(|_| decoded.flags(decoded.index_at(bci)).contains(Flags::OBSERVED)) {
                    observer.unwinding(cx, handler);
                }
                Ok(handler)
            });
            if let Some(handler) = handler {
                decoded.update_flags(decoded.index_at(handler), |flags| flags | Flags::HANDLER_ENTERED);
                r = r.at(decoded.address(decoded.index_at(handler)));
                r.push(1, r.thread.header().exception.take() as u64);
                return r;
            }
        }
        if !release_monitors(r) {
            r.thread.header().exception.set(0);
            r.caller().go::<Unstructured>()
        }
        r.caller().go::<Throw>()
    }
}

/// Searches the exception table. If a catch type fails to resolve, that error replaces the exception, as if the handler
/// had thrown it. The search only moves forwards, so that it ends.
fn find_handler(cx: &mut Cx, method: &'static Method, mut bci: Bci) -> Option<Bci> {
    'search: loop {
        for entry in method.handlers_at(bci) {
            match catches(cx, method.class(), entry.catch_type) {
                Ok(true) => {
                    // A loop can be made of nothing but handlers.
                    cx.poll();
                    return Some(entry.handler);
                }
                Err(_) if entry.handler > bci => {
                    bci = entry.handler;
                    continue 'search;
                }
                _ => {}
            }
        }
        return None;
    }
}

/// Whether the pending exception is of a catch type.
fn catches(cx: &mut Cx, class: &'static Class, catch_type: u16) -> Result<bool, Thrown> {
    let caught = match class.resolved(catch_type) {
        _ if catch_type == 0 => return Ok(true),
        Some(Resolved::Class(caught)) => caught,
        _ => cx.scope(|cx| {
            let exception = cx.check_exception().map(|()| None).unwrap_or_else(|thrown| Some(cx.catch(thrown)));
            let caught = cx.resolve_class(class, catch_type)?;
            exception.map(|exception| cx.throw_object(exception));
            Ok::<_, Thrown>(caught)
        })?,
    };
    Ok(cx.exception().is_some_and(|exception| exception.class().is_subtype_of(caught)))
}

/// Pops compiled frames, from the anchor, until one takes the exception or another kind of frame is reached.
///
/// # Safety
/// The thread must be current and running, with an exception pending and no Rust frame below its anchor that owns
/// anything.
pub unsafe extern "C" fn unwind(thread: &'static Thread) -> ! {
    // SAFETY: the frames stay where they are until this jumps to one.
    let (frames, mut cx) = unsafe { (Frames::of(thread), Cx::new(thread)) };
    for frame in frames {
        match frame {
            Frame::Compiled(frame) => {
                let compiler = vm().compiler().expect("only a compiler makes compiled frames");
                if let Some(resumption) = cx.scope(|cx| compiler.unwind(cx, frame)) {
                    // SAFETY: the compiler says that the frame expects it.
                    unsafe { arch::continue_frame(thread, frame.fp, resumption.sp, resumption.pc) }
                }
            }
            // SAFETY: to an entry frame this is a return with an exception pending.
            Frame::Entry { fp } => unsafe { arch::continue_frame(thread, fp, fp - ENTRY_FRAME_BYTES, entry_return()) },
            Frame::Interpreted(_) | Frame::Adapter { .. } => {
                // SAFETY: the frame saved its state for the call.
                unsafe { Registers::restore(thread, frame.fp()) }.go::<Throw>()
            }
        }
    }
    unreachable!("the oldest frame is an entry frame")
}
