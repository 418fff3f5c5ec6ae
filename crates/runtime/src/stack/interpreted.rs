//! Reading the frame of an interpreted or native method.

use std::sync::atomic::Ordering::Relaxed;

use siphon_classfile::{Bci, Kind};
use siphon_layout::frame::{self, FrameHeader, HEADER_BYTES, Note, SLOT_BYTES};
use siphon_method_area::{Method, metaspace};
use siphon_verifier::SlotType;

use super::{FrameValues, Slot};
use crate::fatal;

#[derive(Clone, Copy, Debug)]
pub struct InterpretedFrame {
    fp: usize,
}

impl InterpretedFrame {
    /// `None` for an adapter frame.
    ///
    /// # Safety
    /// `fp` must point at a [`FrameHeader`] with its `pc` and `depth` saved, for as long as the result is used.
    #[inline]
    pub unsafe fn at(fp: usize) -> Option<InterpretedFrame> {
        Some(InterpretedFrame { fp }).filter(|frame| frame.header().method != 0)
    }

    #[inline]
    pub fn fp(self) -> usize {
        self.fp
    }

    #[inline]
    fn header(&self) -> &FrameHeader {
        // SAFETY: the frame is live.
        unsafe { &*((self.fp - HEADER_BYTES) as *const FrameHeader) }
    }

    #[inline]
    pub fn method(self) -> &'static Method {
        // SAFETY: the header names the frame's method.
        unsafe { Method::at(self.header().method) }
    }

    /// The index of the current instruction; zero in a native method.
    #[inline]
    pub fn bci(self) -> Bci {
        let method = self.method();
        if method.is_native() {
            return 0;
        }
        let note = frame::note_address(method.interpreter.code.load(Relaxed), self.header().pc);
        // SAFETY: `pc` is one of the method's decoded instructions, and each has a note.
        unsafe { metaspace::at::<Note>(note) }.bci.into()
    }

    /// Visits the address and type of each local, then of each operand from the bottom. Returns the number of locals.
    fn visit_slots(self, mut visit: impl FnMut(*mut u64, SlotType)) -> usize {
        let method = self.method();
        let locals = method.argument_slots() + method.interpreter.extra_local_bytes.load(Relaxed) as usize / SLOT_BYTES;
        let address = |slot: usize| match slot.checked_sub(locals) {
            None => (self.fp + frame::local_offset(locals, slot)) as *mut u64,
            Some(operand) => (self.fp - HEADER_BYTES - (operand + 1) * SLOT_BYTES) as *mut u64,
        };
        let mut next = 0..;
        let mut visit_next = |ty| visit(address(next.next().unwrap_or_default()), ty);
        if method.is_native() {
            let receiver = (!method.is_static()).then_some(Kind::Reference);
            let parameters = method.parsed_descriptor().parameters().filter_map(|parameter| parameter.basic.kind());
            for kind in receiver.into_iter().chain(parameters) {
                let is_kept = kind == Kind::Reference || self.header().pc != FrameHeader::IN_STUB;
                [if is_kept { kind.into() } else { SlotType::Top }, SlotType::Top]
                    .into_iter()
                    .take(kind.slots())
                    .for_each(&mut visit_next);
            }
            return locals;
        }
        // SAFETY: the analysis asks only for slots that the frame has.
        let read = |slot| unsafe { address(slot).read() } as Bci;
        let state = method.slot_types().and_then(|types| types.at(method.class().class_file(), self.bci(), read));
        let state = state.unwrap_or_else(|| fatal(format_args!("{method} has malformed code")));
        let depth = (self.header().depth as usize - HEADER_BYTES) / SLOT_BYTES;
        state.slots().iter().copied().take(locals + depth).for_each(visit_next);
        locals
    }

    pub(super) fn visit_references(self, visit: &mut dyn FnMut(*mut usize)) {
        self.visit_slots(|address, ty| {
            if ty == SlotType::Reference {
                visit(address.cast());
            }
        });
    }

    pub(super) fn values(self) -> FrameValues {
        let mut locals = Vec::new();
        // SAFETY: the address is one of the frame's slots.
        let read = |address: *mut u64, ty| if ty == SlotType::Top { 0 } else { unsafe { address.read() } };
        let count = self.visit_slots(|address, ty| locals.push(Slot { ty, bits: read(address, ty) }));
        FrameValues { stack: locals.split_off(count), locals }
    }
}
