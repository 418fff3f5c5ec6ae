//! Walking a stack that a signal has interrupted at any instruction, on x86-64.
//!
//! [`siphon_runtime::stack`] trusts the thread's anchor, which is stale while Java runs. This walker trusts nothing: it
//! reads only the live part of the stack, tries each place where the youngest frame might be, and accepts a chain only
//! if it leads all the way to the thread's first frame.

use std::mem::offset_of;
use std::ops::Range;

use siphon_layout::frame::{Anchor, FrameHeader, HEADER_BYTES};
use siphon_layout::space::{CODE, METASPACE};
use siphon_runtime::stack::{entry_return, return_barrier};
use siphon_runtime::{Thread, vm};

const WORD: usize = size_of::<usize>();
/// How far above the stack pointer to look for the compiled caller of a function that has set no anchor.
const LEAF_WORDS: usize = 128;

#[derive(Clone, Copy)]
enum Position {
    /// An interpreted, native or adapter frame.
    Interpreted {
        fp: usize,
    },
    /// The frame that is at, or will resume at, `pc`.
    At {
        fp: usize,
        pc: usize,
    },
    End,
}

struct Stack(Range<usize>);

impl Stack {
    fn word(&self, address: usize) -> Option<usize> {
        // SAFETY: the word is in the live part of the current thread's stack.
        (self.0.contains(&address) && address.is_multiple_of(WORD))
            .then(|| unsafe { (address as *const usize).read_volatile() })
    }

    /// The method in the header at `fp`; zero for an adapter.
    fn method(&self, fp: usize) -> Option<u32> {
        let method = self.word(fp.wrapping_sub(HEADER_BYTES - offset_of!(FrameHeader, method)))? as u32;
        (method == 0 || METASPACE.contains(&(method as usize))).then_some(method)
    }

    fn caller_of(&self, fp: usize) -> Option<Position> {
        Some(Position::At { fp: self.word(fp)?, pc: self.word(fp + WORD)? })
    }

    fn anchored(&self, word: usize) -> Option<Position> {
        match Anchor::from_word(word) {
            Anchor::Empty => Some(Position::End),
            Anchor::Stub(fp) => self.caller_of(fp),
            Anchor::Interpreted(fp) => Some(Position::Interpreted { fp }),
        }
    }

    /// Fills `frames` from `position` on and says how many there are, unless the chain is broken.
    fn follow(&self, mut position: Position, frames: &mut [u32]) -> Option<usize> {
        let (mut depth, mut floor) = (0, 0);
        while depth < frames.len() {
            let (fp, pc) = match position {
                Position::Interpreted { fp } => (fp, vm().hooks.interpreter_return),
                Position::At { pc, .. } if pc == return_barrier() => break,
                Position::At { fp, pc } => (fp, pc),
                Position::End => break,
            };
            if fp <= std::mem::replace(&mut floor, fp) {
                return None;
            }
            let frame;
            (frame, position) = match pc {
                _ if CODE.contains(&pc) => (pc as u32, self.caller_of(fp)?),
                _ if pc == entry_return() => (0, self.anchored(self.word(fp - WORD)?)?),
                _ if pc != vm().hooks.interpreter_return => return None,
                _ => match self.method(fp)? {
                    0 => (0, self.caller_of(fp)?),
                    method => (method, Position::Interpreted { fp: self.word(fp)? }),
                },
            };
            frames[depth] = frame;
            depth += usize::from(frame != 0);
        }
        Some(depth)
    }

    /// The caller of the compiled method that is running, whose own frame may be half made or half gone.
    fn caller_of_running(&self, sp: usize, fp: usize) -> Option<Position> {
        if !sp.is_multiple_of(2 * WORD) {
            return Some(Position::At { fp, pc: self.word(sp)? });
        }
        let is_return = |pc| CODE.contains(&pc) || pc == vm().hooks.interpreter_return || pc == entry_return();
        let has_only_pushed = self.word(sp)? == fp && is_return(self.word(sp + WORD)?);
        self.caller_of(if has_only_pushed { sp } else { fp })
    }
}

/// Fills `frames` with the address of each interpreted frame's method and each compiled frame's `pc`, youngest first.
/// Returns how many there are. Any of them may, rarely, be a number that only looks like one.
pub fn walk(thread: &Thread, context: &libc::ucontext_t, frames: &mut [u32]) -> usize {
    let registers = context.uc_mcontext.gregs.map(|register| register as usize);
    let [pc, sp, fp] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|index| registers[index as usize]);
    if !thread.stack().contains(&sp) {
        return 0;
    }
    let stack = Stack(sp..thread.stack().end);
    if CODE.contains(&pc) {
        frames[0] = pc as u32;
        return 1 + stack
            .caller_of_running(sp, fp)
            .and_then(|caller| stack.follow(caller, &mut frames[1..]))
            .unwrap_or(0);
    }
    // The interpreter keeps its frame in some register, the runtime has an anchor, and a leaf leaves `rbp` alone.
    let is_interpreted = |fp: usize| stack.method(fp).is_some_and(|method| method != 0);
    let in_registers = registers[..libc::REG_RSP as usize].iter().filter(|&&fp| is_interpreted(fp));
    let anchor = thread.header().anchor.get();
    let mut above = (sp..fp).step_by(WORD).take(LEAF_WORDS).filter_map(|address| stack.word(address));
    let leaf_caller = above.find(|pc| CODE.contains(pc)).filter(|_| !is_interpreted(fp));
    let candidates = in_registers
        .map(|&fp| (fp, Position::Interpreted { fp }))
        .chain(stack.anchored(anchor).filter(|_| anchor != 0).map(|position| (anchor, position)))
        .chain(leaf_caller.map(|pc| (fp, Position::At { fp, pc })));
    let youngest =
        candidates.filter(|&(_, position)| stack.follow(position, frames).is_some()).min_by_key(|&(fp, _)| fp);
    youngest.and_then(|(_, position)| stack.follow(position, frames)).unwrap_or(0)
}
