//! An agent's connection to the VM, and the capabilities that it holds.

use std::ffi::c_void;

use parking_lot::Mutex;
use siphon_runtime::vm;

use super::events::{self, Subscriptions};
use super::status::{Error, Out, Status, answer, during, phase};
use super::table;

const INTERFACE: i32 = 0x3000_0000;
const INTERFACE_MASK: i32 = 0x7000_0000;
const MAJOR_SHIFT: u32 = 16;

/// A `jvmtiCapabilities`, whose members are single bits.
type Capabilities = [u32; 4];

const CAN_GENERATE_ALL_CLASS_HOOK_EVENTS: u128 = 1 << 26;
/// No loaded class is modifiable. But many agents ask for this, and then do their work as classes load.
pub const CAN_RETRANSFORM_CLASSES: u128 = 1 << 37;
const POTENTIAL: u128 = CAN_GENERATE_ALL_CLASS_HOOK_EVENTS | CAN_RETRANSFORM_CLASSES;

/// A `jvmtiEnv`. It is never freed, since another thread may be sending it an event as it is disposed of.
#[repr(C)]
pub struct Environment {
    functions: &'static [usize; table::SLOTS],
    /// Never held while an agent or Java runs.
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub capabilities: u128,
    pub subscriptions: Subscriptions,
    local_storage: usize,
}

/// In order of creation, which is the order in which they receive events.
pub static ENVIRONMENTS: Mutex<Vec<&'static Environment>> = Mutex::new(Vec::new());

/// Whether a version passed to `GetEnv` is one of JVMTI's.
pub fn is_version(version: i32) -> bool {
    version & INTERFACE_MASK == INTERFACE
}

/// A new `jvmtiEnv*`, unless the version is newer than the JDK's.
pub fn new_environment(version: i32) -> Option<*const c_void> {
    if ((version & !INTERFACE_MASK) >> MAJOR_SHIFT) as u32 > vm().jdk.version {
        return None;
    }
    vm().class_transformer.get_or_init(|| events::transform_class);
    let environment = &*Box::leak(Box::new(Environment { functions: &table::TABLE, state: Mutex::default() }));
    ENVIRONMENTS.lock().push(environment);
    Some(std::ptr::from_ref(environment).cast())
}

pub extern "C" fn dispose(environment: &Environment) -> Status {
    ENVIRONMENTS.lock().retain(|other| !std::ptr::eq(*other, environment));
    *environment.state.lock() = State::default();
    Ok(())
}

pub extern "C" fn version_number(_: &Environment, version: Out<i32>) -> Status {
    answer(version, INTERFACE | (vm().jdk.version as i32) << MAJOR_SHIFT)
}

pub extern "C" fn local_storage(environment: &Environment, value: Out<usize>) -> Status {
    answer(value, environment.state.lock().local_storage)
}

pub extern "C" fn set_local_storage(environment: &Environment, value: usize) -> Status {
    environment.state.lock().local_storage = value;
    Ok(())
}

fn to_c(bits: u128) -> Capabilities {
    std::array::from_fn(|word| (bits >> (32 * word)) as u32)
}

fn from_c(words: Option<&Capabilities>) -> Result<u128, Error> {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    Ok(words.ok_or(Error::NULL_POINTER)?.iter().rfold(0, |bits, &word| bits << 32 | u128::from(word)))
}

pub extern "C" fn potential_capabilities(_: &Environment, potential: Out<Capabilities>) -> Status {
    during(&[phase::ON_LOAD, phase::LIVE])?;
    answer(potential, to_c(POTENTIAL))
}

pub extern "C" fn capabilities(environment: &Environment, held: Out<Capabilities>) -> Status {
    answer(held, to_c(environment.state.lock().capabilities))
}

pub extern "C" fn add_capabilities(environment: &Environment, wanted: Option<&Capabilities>) -> Status {
    let wanted = Some(from_c(wanted)?).filter(|wanted| wanted & !POTENTIAL == 0).ok_or(Error::NOT_AVAILABLE)?;
    environment.state.lock().capabilities |= wanted;
    Ok(())
}

pub extern "C" fn relinquish_capabilities(environment: &Environment, unwanted: Option<&Capabilities>) -> Status {
    environment.state.lock().capabilities &= !from_c(unwanted)?;
    Ok(())
}
