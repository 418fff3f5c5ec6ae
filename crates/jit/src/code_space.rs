//! The memory that holds machine code, and the way from an address in it to its method.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use siphon_layout::space::CODE;
use siphon_method_area::metaspace;
use siphon_os::Mapping;
use siphon_runtime::{fatal, vm};

use crate::compiled::Compiled;
use crate::policy::Task;
use crate::{arch, jit};

/// Each piece of code starts a cache line.
pub const GRANULE: usize = 64;

pub struct CodeSpace {
    top: AtomicUsize,
    /// The length and start of each range that has been freed.
    holes: Mutex<BTreeSet<(usize, usize)>>,
    /// For each granule, the address of its [`Compiled`].
    owners: Mapping,
    trampolines: Mutex<FxHashMap<usize, usize>>,
    perf_map: Option<File>,
}

pub static CODE_SPACE: LazyLock<CodeSpace> = LazyLock::new(|| {
    let owners = siphon_os::reserve_fixed(CODE, true).and_then(|()| Mapping::anonymous(CODE.len() / GRANULE * 4));
    let owners = owners.unwrap_or_else(|error| fatal(format_args!("could not reserve the code space: {error}")));
    let perf_map = vm().options.perf_map.then(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id())));
    CodeSpace {
        top: CODE.start.into(),
        holes: Mutex::default(),
        owners,
        trampolines: Mutex::default(),
        perf_map: perf_map.and_then(Result::ok),
    }
});

/// # Safety
/// The bytes at `address` must be allocated code that no thread is executing.
pub unsafe fn write(address: usize, bytes: &[u8]) {
    // SAFETY: the code space is writable, and the caller vouches for the range.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), address as *mut u8, bytes.len()) }
}

impl CodeSpace {
    fn allocate(&self, bytes: usize) -> Option<usize> {
        let mut holes = self.holes.lock();
        let Some(&(length, start)) = holes.range((bytes, 0)..).next() else {
            let next = |top: usize| Some(top + bytes).filter(|&end| end <= CODE.end);
            return self.top.try_update(Ordering::Relaxed, Ordering::Relaxed, next).ok();
        };
        holes.remove(&(length, start));
        holes.extend((length > bytes).then_some((length - bytes, start + bytes)));
        Some(start)
    }

    /// Maps the first `bytes` of a file of the cache, and puts `stubs` at their start. The space must be unused.
    pub fn start_with(&self, file: &File, bytes: usize, stubs: &[u8]) -> Option<()> {
        let start = self.allocate(bytes).filter(|&start| start == CODE.start)?;
        // SAFETY: the range has just been allocated.
        unsafe {
            siphon_os::map_code(start..start + bytes, file, siphon_cache::ALIGNMENT).ok()?;
            write(start, &stubs[..stubs.len().min(bytes)]);
        }
        vm().counters.code_bytes.fetch_add(bytes as u64, Ordering::Relaxed);
        Some(())
    }

    /// Takes back code that nothing will run again.
    pub fn free(&self, range: Range<usize>) {
        let bytes = range.len().next_multiple_of(GRANULE);
        vm().counters.code_bytes.fetch_sub(bytes as u64, Ordering::Relaxed);
        self.holes.lock().insert((bytes, range.start));
    }

    /// Copies in what `make` makes for its address, which must be `bytes` long. `None` if the space is full.
    pub fn add(&self, bytes: usize, make: impl FnOnce(usize) -> Option<Vec<u8>>) -> Option<usize> {
        let start = self.allocate(bytes.next_multiple_of(GRANULE))?;
        vm().counters.code_bytes.fetch_add(bytes.next_multiple_of(GRANULE) as u64, Ordering::Relaxed);
        let code = make(start)?;
        // SAFETY: the range has just been allocated.
        unsafe { write(start, &code[..bytes]) };
        Some(start)
    }

    /// An address within reach of all compiled code that leads to `target`.
    pub fn near(&self, target: usize) -> Option<usize> {
        let mut trampolines = self.trampolines.lock();
        if let Some(&known) = trampolines.get(&target) {
            return Some(known);
        }
        let code = arch::trampoline(target);
        let address = self.add(code.len(), |_| Some(code))?;
        trampolines.insert(target, address);
        Some(address)
    }

    fn owner(&self, address: usize) -> &AtomicU32 {
        assert!(CODE.contains(&address), "{address:#x} is not in compiled code");
        // SAFETY: the mapping is zeroed, lasts as long as `self`, and has a word for every granule.
        unsafe { AtomicU32::from_ptr((self.owners.start() as *mut u32).add((address - CODE.start) / GRANULE)) }
    }

    pub fn name_for_perf(&self, code: Range<usize>, task: Task) {
        if let Some(mut file) = self.perf_map.as_ref() {
            _ = file.write_all(format!("{:x} {:x} {task}\n", code.start, code.len()).as_bytes());
        }
    }

    pub fn register(&self, compiled: Compiled) -> &'static Compiled {
        let compiled = compiled.home.arena.store(compiled);
        for address in compiled.range.clone().step_by(GRANULE) {
            self.owner(address).store(metaspace::address_of(compiled), Ordering::Release);
        }
        self.name_for_perf(compiled.range.clone(), compiled.task);
        compiled
    }

    /// The code that contains `pc`, which may be any address in the space. No class may have been unloaded since.
    pub fn try_find(&self, pc: usize) -> Option<&'static Compiled> {
        let found = match jit().remembered.as_ref().filter(|remembered| remembered.contains(pc)) {
            Some(remembered) => remembered.try_find(pc),
            None => (self.owner(pc).load(Ordering::Acquire) != 0).then(|| self.find(pc)),
        };
        found.filter(|compiled| compiled.range.contains(&pc))
    }

    /// The code that contains `pc`.
    pub fn find(&self, pc: usize) -> &'static Compiled {
        if let Some(remembered) = jit().remembered.as_ref().filter(|remembered| remembered.contains(pc)) {
            return remembered.find(pc);
        }
        let owner = self.owner(pc).load(Ordering::Acquire);
        assert!(owner != 0, "{pc:#x} is not in a compiled method");
        // SAFETY: only the addresses of `Compiled`s are stored.
        unsafe { metaspace::at(owner) }
    }
}
