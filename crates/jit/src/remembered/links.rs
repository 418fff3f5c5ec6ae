//! Finding out that a link holds, and what a barrier does when it does not yet.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use siphon_layout::space::PLACED_CLASSES;
use siphon_method_area::Resolved;
use siphon_runtime::linking::{is_accessible_from, may_have_failed, resolve_quietly};
use siphon_runtime::{Cx, Thrown};

use super::Remembered;
use super::constants::bits_of;
use super::format::*;
use crate::jit;

/// What code finds at a barrier, once its instruction has been linked.
pub enum Passage {
    Open,
    /// A method handle links its parts as they are first used, which the interpreter is about to do.
    NotYet,
    /// The instruction means something else in this process.
    Closed,
}

impl Remembered {
    #[inline]
    fn flag(&self, link: u32) -> &AtomicU8 {
        assert!((link as usize) < self.index.links.len());
        // SAFETY: linking has reserved a byte there for each link.
        unsafe { AtomicU8::from_ptr((PLACED_CLASSES.start + link as usize) as *mut u8) }
    }

    fn link(&self, number: u32) -> Link {
        native(&self.index.links[number as usize])
    }

    /// Says whether the link holds, and if so lets code know. It loads nothing and reaches no safepoint.
    #[inline]
    pub fn establish(&self, cx: &Cx, link: u32) -> bool {
        self.flag(link).load(Acquire) != 0 || self.examine(cx, link)
    }

    fn examine(&self, cx: &Cx, number: u32) -> bool {
        let holds = match self.link(number) {
            Link::Member { class, index } => self
                .class(class)
                .and_then(|class| resolve_quietly(class, index))
                .is_some_and(|outcome| !matches!(outcome, Resolved::Failed(_))),
            Link::Value { class, field, bits } => self
                .class(class)
                .is_some_and(|class| class.is_initialized() && bits_of(cx, &class.fields()[field as usize]) == bits),
            Link::Constant { unit, root } => self.admit_constants(cx, unit, root).is_some(),
            link => self.holds_of_class(link),
        };
        if holds {
            self.flag(number).store(1, Release);
        }
        holds
    }

    fn holds_of_class(&self, link: Link) -> bool {
        match link {
            Link::Resolved { domain, class } => {
                self.module(domain).zip(self.class(class)).is_some_and(|(from, class)| {
                    from.loader().find(class.name()) == Some(class)
                        && !may_have_failed(class)
                        && (!class.flags().is_public() || is_accessible_from(from, class))
                })
            }
            Link::Exists { class } => self.class(class).is_some(),
            Link::Initialized { class } => {
                self.class(class).is_some_and(|class| class.is_initialized() && !may_have_failed(class))
            }
            _ => false,
        }
    }

    /// Spares the barriers that wait for this class their slow paths.
    pub fn class_advanced(&self, number: u32) {
        for link in self.index.classes[number as usize].links.iter().map(|link| link.to_native()) {
            if self.flag(link).load(Relaxed) == 0 && self.holds_of_class(self.link(link)) {
                self.flag(link).store(1, Release);
            }
        }
    }

    /// Whether this thread may go on as if the link held: it does, or the thread is initialising its class (JVMS 5.5).
    fn admits(&self, cx: &Cx, link: u32) -> bool {
        let me = std::ptr::from_ref(cx.thread()).addr();
        self.establish(cx, link)
            || matches!(self.link(link), Link::Initialized { class }
                if self.class(class).is_some_and(|class| class.initializer.load(Relaxed) == me))
    }
}

/// Links the barrier's instruction as the interpreter would.
pub fn pass_barrier(cx: &mut Cx, barrier: u32) -> Result<Passage, Thrown> {
    let remembered = jit().remembered.as_ref().expect("only remembered code has barriers");
    let Barrier { link, method, bci } = native(&remembered.index.barriers[barrier as usize]);
    if remembered.admits(cx, link) {
        return Ok(Passage::Open);
    }
    let method = remembered.method(method).expect("a running method's class is loaded");
    siphon_interpreter::resolve_instruction(cx, method, bci.into())?;
    Ok(match remembered.link(link) {
        _ if remembered.admits(cx, link) => Passage::Open,
        Link::Constant { unit, .. } => {
            remembered.compiled(unit).awaited.store(link + 1, Relaxed);
            Passage::NotYet
        }
        _ => Passage::Closed,
    })
}
