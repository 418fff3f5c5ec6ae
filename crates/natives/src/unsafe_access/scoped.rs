//! `ScopedMemoryAccess`: closing a shared arena while other threads may be using its memory.
//!
//! The library marks the session closed first, so each access that starts later fails its check. Closing then only
//! has to outwait the accesses that are past theirs. Those are in `@Scoped` methods, which never block.

use siphon_jni::native;
use siphon_runtime::stack::Activation;
use siphon_runtime::{Cx, Handle};
use siphon_verifier::SlotType;

fn is_accessing(activation: Activation<'_>, session: usize) -> bool {
    let (method, class) = (activation.method, activation.method.class());
    let annotations = || method.member().attributes(class.class_file()).annotation_types();
    class.name() == "jdk/internal/misc/ScopedMemoryAccess"
        && annotations().any(|ty| ty == "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;")
        && activation.values().locals.iter().any(|slot| slot.ty == SlotType::Reference && slot.bits == session as u64)
}

#[native("jdk/internal/misc/ScopedMemoryAccess.closeScope0")]
fn close(cx: &mut Cx, _: Handle, session: Handle, _error: Handle) {
    while cx.stop_the_world(|world| {
        // SAFETY: a handle's slot is readable, and nothing moves during this pause.
        let session = unsafe { session.slot().read() };
        world.threads().iter().any(|thread| world.frames(thread).activations().any(|each| is_accessing(each, session)))
    }) {
        cx.blocked(std::thread::yield_now);
    }
}

/// JDK 17's form says whether closing succeeded.
#[native("jdk/internal/misc/ScopedMemoryAccess.closeScope0")]
fn try_close(cx: &mut Cx, this: Handle, scope: Handle, error: Handle) -> bool {
    close(cx, this, scope, error);
    true
}
