//! The events that the VM sends, and the phases that they mark.

use std::ffi::{CString, c_char};
use std::sync::atomic::{AtomicBool, Ordering};

use siphon_jni::{Env, JObject, c_array, open_frame};
use siphon_method_area::package_of;
use siphon_runtime::classes::Definition;
use siphon_runtime::{Cx, Handle, KnownClass, KnownMethod, Thrown};

use super::environment::{CAN_RETRANSFORM_CLASSES, ENVIRONMENTS, Environment};
use super::status::{Error, PHASE, Status, during, phase};
use super::{agents, classes};

const VM_INIT: usize = 50;
const VM_DEATH: usize = 51;
const CLASS_FILE_LOAD_HOOK: usize = 54;
const VM_START: usize = 57;
/// A `jvmtiEventCallbacks` has a member for each number from `VM_INIT` to this.
const LAST_EVENT: usize = 88;
const EVENTS: usize = LAST_EVENT - VM_INIT + 1;

type VmInit = extern "C" fn(&Environment, Env, JObject);
type VmEvent = extern "C" fn(&Environment, Env);
type ClassFileLoadHook =
    extern "C" fn(&Environment, Env, JObject, JObject, *const c_char, JObject, i32, *const u8, &mut i32, &mut *mut u8);

#[derive(Default)]
pub struct Subscriptions {
    callbacks: Vec<usize>,
    /// A bit for each event, counted from `VM_INIT`.
    enabled: u64,
}

/// # Safety
/// `callbacks` must be null or point at that many bytes.
pub unsafe extern "C" fn set_callbacks(environment: &Environment, callbacks: *const usize, bytes: i32) -> Status {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    let count = usize::try_from(bytes).map_err(|_| Error::ILLEGAL_ARGUMENT)? / size_of::<usize>();
    let count = if callbacks.is_null() { 0 } else { count.min(EVENTS) };
    // SAFETY: the caller vouches for the memory.
    environment.state.lock().subscriptions.callbacks = unsafe { c_array(callbacks, count as i32) }.to_vec();
    Ok(())
}

pub extern "C" fn set_notification_mode(environment: &Environment, mode: i32, event: u32, thread: JObject) -> Status {
    /// Thread start and end, class load and prepare, dynamic code generated, and data dump request.
    const WITHOUT_CAPABILITY: [usize; 6] = [52, 53, 55, 56, 70, 71];
    during(&[phase::ON_LOAD, phase::LIVE])?;
    let event = event as usize;
    let bit = 1 << event.checked_sub(VM_INIT).filter(|&index| index < EVENTS).ok_or(Error::INVALID_EVENT_TYPE)?;
    let enabled = &mut environment.state.lock().subscriptions.enabled;
    match (mode, event) {
        _ if thread != JObject::NULL => return Err(Error::NOT_AVAILABLE),
        (0, _) => *enabled &= !bit,
        (1, VM_INIT | VM_DEATH | VM_START | CLASS_FILE_LOAD_HOOK) => *enabled |= bit,
        (1, _) if WITHOUT_CAPABILITY.contains(&event) => return Err(Error::NOT_AVAILABLE),
        (1, _) => return Err(Error::MUST_POSSESS_CAPABILITY),
        _ => return Err(Error::ILLEGAL_ARGUMENT),
    }
    Ok(())
}

/// The environments that want an event, with their callbacks.
///
/// # Safety
/// `F` must be the type of the event's callback.
unsafe fn subscribers<F>(event: usize) -> Vec<(&'static Environment, F)> {
    let callback = |environment: &Environment| {
        let Subscriptions { callbacks, enabled } = &environment.state.lock().subscriptions;
        let index = event - VM_INIT;
        let address = callbacks.get(index).filter(|&&address| address != 0 && enabled >> index & 1 != 0)?;
        // SAFETY: the agent put a function of this type there.
        Some(unsafe { std::mem::transmute_copy(address) })
    };
    ENVIRONMENTS.lock().iter().filter_map(|&environment| Some((environment, callback(environment)?))).collect()
}

/// Runs a callback with a frame of local references that holds `objects`. An exception that it leaves is dropped.
pub fn send<const N: usize, R>(
    cx: &mut Cx,
    objects: [Option<Handle>; N],
    callback: impl FnOnce(Env, [JObject; N]) -> R,
) -> R {
    cx.scope(|cx| {
        open_frame(cx);
        let env = Env::of(cx.thread());
        let references = objects.map(|object| JObject::local(cx.root_nullable(cx.get_nullable(object))));
        let result = cx.blocked(|| callback(env, references));
        _ = cx.check_exception().map_err(|thrown| cx.catch(thrown));
        result
    })
}

fn send_vm_event(cx: &mut Cx, event: usize) {
    // SAFETY: both events that come here have this type.
    for (environment, callback) in unsafe { subscribers::<VmEvent>(event) } {
        send(cx, [], |env, []| callback(environment, env));
    }
}

/// The modules have been defined.
pub fn begin_start_phase(cx: &mut Cx) {
    PHASE.store(phase::START, Ordering::Release);
    send_vm_event(cx, VM_START);
}

/// Boot is over. A Java agent's `premain` runs here.
pub fn begin_live_phase(cx: &mut Cx) {
    PHASE.store(phase::LIVE, Ordering::Release);
    classes::extend_class_path_as_asked(cx);
    let thread = cx.root_nullable(cx.current_thread());
    // SAFETY: this is the event's type.
    for (environment, callback) in unsafe { subscribers::<VmInit>(VM_INIT) } {
        send(cx, [thread], |env, [thread]| callback(environment, env, thread));
    }
}

/// The VM is about to end. Only the first call does anything.
pub fn end_live_phase(cx: &mut Cx) {
    static ENDING: AtomicBool = AtomicBool::new(false);
    if !ENDING.swap(true, Ordering::SeqCst) {
        send_vm_event(cx, VM_DEATH);
        PHASE.store(phase::DEAD, Ordering::Release);
        cx.blocked(agents::unload_all);
    }
}

/// Offers a class file to each agent in turn, and leaves the last one's version in `definition`.
pub fn transform_class(cx: &mut Cx, definition: &mut Definition<'_>) -> Result<(), Thrown> {
    if during(&[phase::START, phase::LIVE]).is_err() || cx.current_thread().is_none() {
        return Ok(());
    }
    // SAFETY: this is the event's type.
    let mut subscribers = unsafe { subscribers::<ClassFileLoadHook>(CLASS_FILE_LOAD_HOOK) };
    subscribers.sort_by_key(|(environment, _)| environment.state.lock().capabilities & CAN_RETRANSFORM_CLASSES != 0);
    let name = definition.name.and_then(|name| CString::new(name.0).ok());
    let name = name.as_ref().map_or(std::ptr::null(), |name| name.as_ptr());
    let objects = [cx.root_nullable(cx.loader_object(definition.loader)), definition.protection_domain];
    let mut is_changed = false;
    for (environment, callback) in subscribers {
        let (old, mut new_length, mut new) = (&definition.bytes, 0, std::ptr::null_mut());
        send(cx, objects, |env, [loader, domain]| {
            let (redefined, length) = (JObject::NULL, old.len() as i32);
            callback(
                environment,
                env,
                redefined,
                loader,
                name,
                domain,
                length,
                old.as_ptr(),
                &mut new_length,
                &mut new,
            );
        });
        if !new.is_null() {
            // SAFETY: the agent has filled that much memory from `Allocate`, and given it up.
            unsafe {
                definition.bytes = c_array(new, new_length).to_vec().into();
                libc::free(new.cast());
            }
            is_changed = true;
        }
    }
    if is_changed { let_module_read_agents(cx, definition) } else { Ok(()) }
}

/// Inserted code calls the agent's classes, which lie in the unnamed module of the boot or the system loader.
fn let_module_read_agents(cx: &mut Cx, definition: &Definition<'_>) -> Result<(), Thrown> {
    static MODULES: KnownClass = KnownClass::new("jdk/internal/module/Modules");
    static TRANSFORMED: KnownMethod = KnownMethod::named(&MODULES, "transformedByAgent");
    let package = definition.name.and_then(|name| definition.loader.package(package_of(name)));
    let Some(module) = package.map(|package| package.module) else { return Ok(()) };
    // The call may itself load a class of this module, which need not ask again.
    thread_local!(static IS_ASKING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    if IS_ASKING.replace(true) {
        return Ok(());
    }
    let result = cx.call(&TRANSFORMED, &[cx.load_handle(module.object).into()]);
    IS_ASKING.set(false);
    result.map(drop)
}
