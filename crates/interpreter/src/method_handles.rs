//! The six calls at the bottom of every method handle. Each picks a target and enters it with the arguments as they
//! lie, so none has a frame.

use siphon_method_area::Method;
use siphon_runtime::jdk::{LAMBDA_FORM_VMENTRY, MEMBER_NAME_VMTARGET, METHOD_HANDLE_FORM};
use siphon_runtime::native::Arguments;
use siphon_runtime::{Raw, vm};

use crate::registers::{Registers, address_of, steps};
use crate::steps::invoke::take_result;
use crate::steps::objects::{NullPointer, non_null};

/// The entry of a native method that is one of these.
pub fn entry_of(method: &Method) -> Option<usize> {
    if !method.is_signature_polymorphic() || method.flags().is_public() {
        return None;
    }
    Some(match method.name().0 {
        b"invokeBasic" => address_of::<InvokeBasic>(),
        b"linkToStatic" => address_of::<LinkToStatic>(),
        b"linkToSpecial" => address_of::<LinkToSpecial>(),
        b"linkToVirtual" | b"linkToInterface" => address_of::<LinkToSelected>(),
        b"linkToNative" => address_of::<LinkToNative>(),
        _ => return None,
    })
}

#[inline(always)]
fn target_of(member_name: Raw<'_>) -> &'static Method {
    // SAFETY: the library passes only resolved `MemberName`s of methods.
    unsafe { Method::at(member_name.get(&MEMBER_NAME_VMTARGET) as u32) }
}

#[inline(always)]
fn first_argument(r: Registers) -> Raw<'static> {
    non_null(r, r.callee().argument_slots() - 1)
}

/// Takes off the last argument, which names the method.
#[inline(always)]
fn pop_target(r: &mut Registers) -> &'static Method {
    let target = target_of(non_null(*r, 0));
    r.drop_slots(1);
    target
}

steps! {
    step InvokeBasic(r) {
        let entry = first_argument(r).reference(&METHOD_HANDLE_FORM).and_then(|form| form.reference(&LAMBDA_FORM_VMENTRY));
        r.enter(target_of(entry.unwrap_or_else(|| r.go::<NullPointer>())))
    }

    step LinkToStatic(r) {
        let target = pop_target(&mut r);
        r.enter(target)
    }

    step LinkToSpecial(r) {
        first_argument(r);
        let target = pop_target(&mut r);
        r.enter(target)
    }

    step LinkToSelected(r) {
        let class = first_argument(r).class();
        let resolved = pop_target(&mut r);
        match class.select(resolved) {
            Ok(selected) => r.enter(selected),
            Err(error) => r.raise(|cx| cx.throw_selection_error(class, resolved, error)),
        }
    }

    step LinkToNative(r) {
        let method = r.callee();
        r.drop_slots(method.argument_slots());
        // SAFETY: the arguments still lie in the caller's frame, and the library has matched them to the function.
        let result = r.runtime(|cx| Ok(unsafe { (vm().hooks.downcall)(cx, method, Arguments::new(r.sp.sub(1))) }));
        take_result(r, result)
    }
}
