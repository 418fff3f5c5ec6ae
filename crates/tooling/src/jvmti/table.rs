//! The table of functions, by their numbers in the specification.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::status::{Error, Status};
use super::{classes, environment, events, general};

pub const SLOTS: usize = 156;

/// The functions that need a capability which no environment can get.
#[rustfmt::skip]
const NEED_CAPABILITIES: [RangeInclusive<usize>; 24] = [
    5..=8, 10..=11, 20..=30, 38..=39, 41..=44, 50..=50, 59..=59, 63..=63, 67..=67, 70..=70, 72..=75, 77..=77, 80..=87,
    90..=90, 92..=93, 106..=107, 109..=112, 114..=116, 118..=119, 123..=123, 134..=137, 146..=146, 153..=153, 155..=156,
];

extern "C" fn not_available() -> Status {
    Err(Error::NOT_AVAILABLE)
}

extern "C" fn must_possess_capability() -> Status {
    Err(Error::MUST_POSSESS_CAPABILITY)
}

pub static TABLE: LazyLock<[usize; SLOTS]> = LazyLock::new(|| {
    let mut table = [not_available as *const () as usize; SLOTS];
    for number in NEED_CAPABILITIES.into_iter().flatten() {
        table[number - 1] = must_possess_capability as *const () as usize;
    }
    macro_rules! functions {
        ($($number:literal => $function:path,)*) => { $(table[$number - 1] = $function as *const () as usize;)* };
    }
    functions! {
        2 => events::set_notification_mode,
        18 => general::current_thread,
        40 => classes::named_module,
        45 => classes::is_modifiable,
        46 => general::allocate,
        47 => general::deallocate,
        78 => classes::loaded_classes,
        79 => classes::initiated_classes,
        88 => environment::version_number,
        89 => environment::capabilities,
        102 => general::thread_local_storage,
        103 => general::set_thread_local_storage,
        108 => general::force_collection,
        122 => events::set_callbacks,
        127 => environment::dispose,
        133 => general::current_phase,
        140 => environment::potential_capabilities,
        142 => environment::add_capabilities,
        143 => environment::relinquish_capabilities,
        147 => environment::local_storage,
        148 => environment::set_local_storage,
        149 => classes::add_to_boot_search,
        151 => classes::add_to_system_search,
        152 => classes::retransform,
        154 => general::object_size,
    }
    table
});
