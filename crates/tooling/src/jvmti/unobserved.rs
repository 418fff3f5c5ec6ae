//! Running Java on behalf of a JVMTI function, where a debugger must not stop.

use std::cell::Cell;

use siphon_runtime::{Cx, Thrown};

use super::status::Error;

thread_local! {
    static IS_UNOBSERVED: Cell<bool> = const { Cell::new(false) };
}

pub fn unobserved<'s, R>(cx: &mut Cx<'s>, body: impl FnOnce(&mut Cx<'s>) -> Result<R, Thrown>) -> Result<R, Error> {
    let pending = cx.check_exception().err().map(|thrown| cx.catch(thrown));
    let outer = IS_UNOBSERVED.replace(true);
    let result = body(cx).map_err(|thrown| _ = cx.catch(thrown));
    IS_UNOBSERVED.set(outer);
    pending.map(|pending| cx.throw_object(pending));
    result.map_err(|()| Error::INTERNAL)
}

pub fn is_unobserved() -> bool {
    IS_UNOBSERVED.get()
}
