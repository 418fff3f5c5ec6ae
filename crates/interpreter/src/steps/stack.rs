//! Constants, local variables and the operand stack.

use super::types::Type;
use crate::registers::{Registers, steps};

/// Replaces the top `N` slots. `order` lists the new ones from the bottom, each by its old depth.
#[inline(always)]
fn shuffle<const N: usize, const M: usize>(mut r: Registers, order: [usize; M]) -> Registers {
    let mut old = [0; N];
    for slot in &mut old {
        *slot = r.pop(1);
    }
    for &depth in &order {
        r.push(1, old[depth]);
    }
    r.next()
}

steps! {
    /// Pushes the bits in `a`, and for two slots `b` above them.
    pub step Push<T: Type>(r) {
        let high = if T::SLOTS == 2 { u64::from(r.b()) << 32 } else { 0 };
        r.push(T::SLOTS, high | u64::from(r.a()));
        r.next()
    }

    /// `a` is the variable's offset, here and in the next two.
    pub step Load<T: Type>(r) {
        r.push(T::SLOTS, r.local(r.a() as usize));
        r.next()
    }

    pub step Store<T: Type>(r) {
        let bits = r.pop(T::SLOTS);
        r.set_local(r.a() as usize, bits);
        r.next()
    }

    pub step Increment(r) {
        let offset = r.a() as usize;
        r.set_local(offset, (r.local(offset) as u32).wrapping_add(r.b()).into());
        r.next()
    }

    pub step Nop(r) { r.next() }
    pub step Pop(r) { shuffle::<1, 0>(r, []) }
    pub step Pop2(r) { shuffle::<2, 0>(r, []) }
    pub step Dup(r) { shuffle::<1, 2>(r, [0, 0]) }
    pub step DupX1(r) { shuffle::<2, 3>(r, [0, 1, 0]) }
    pub step DupX2(r) { shuffle::<3, 4>(r, [0, 2, 1, 0]) }
    pub step Dup2(r) { shuffle::<2, 4>(r, [1, 0, 1, 0]) }
    pub step Dup2X1(r) { shuffle::<3, 5>(r, [1, 0, 2, 1, 0]) }
    pub step Dup2X2(r) { shuffle::<4, 6>(r, [1, 0, 3, 2, 1, 0]) }
    pub step Swap(r) { shuffle::<2, 2>(r, [0, 1]) }
}
