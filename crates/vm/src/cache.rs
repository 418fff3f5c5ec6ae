//! Opening the cache for this launch, and starting the worker that adds to it.

use std::os::fd::AsFd;
use std::time::Duration;

use siphon_cache::{Cache, Directory, Mode, SettingError, cache};
use siphon_os::Tie;
use siphon_runtime::Cx;

use crate::options::Settings;
use crate::{Installation, arch};

/// The kernel ends a worker that takes more. It aims to finish well before.
const WORKER_CPU: Duration = Duration::from_secs(120);

/// The main class, module or jar, without the directory or the arguments.
fn program(settings: &Settings) -> String {
    let property = |name: &[u8]| {
        let value = settings.properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| &value[..]);
        String::from_utf8_lossy(value.unwrap_or_default())
    };
    let (command, class_path) = (property(b"sun.java.command"), property(b"java.class.path"));
    let is_jar = class_path.ends_with(".jar") && command.starts_with(&*class_path);
    let name = if is_jar { class_path.rsplit('/').next() } else { command.split(' ').next() };
    name.filter(|name| !name.is_empty()).unwrap_or("the launcher").replace(char::is_control, "?")
}

pub fn open(settings: &Settings, installation: &Installation) -> Result<(), SettingError> {
    let directory = Directory::from_environment()?.filter(|directory| directory.mode != Mode::Off);
    // The inspector shows every step, so it wants none skipped.
    let directory = directory.filter(|_| !settings.inspector.is_on());
    if let (Some(directory), Some(build)) = (directory, buildid::build_id()) {
        let options = &settings.runtime;
        let configuration = format!(
            "JDK: {} in {}\nbuild of Siphon: {build:02x?}\nprocessor: {:x}\nset of options: {:?}\nset of agents: {}",
            installation.runtime_version,
            installation.base.display(),
            arch::processor_features(),
            (options.verify_none, options.verify_all, options.enable_preview, options.use_avx),
            settings.agents.len(),
        );
        Cache::new(directory, configuration, program(settings)).install();
    }
    Ok(())
}

/// Leaves a worker behind if this run has learnt anything, or waits for it in [`Mode::Sync`].
pub fn save_at_exit(cx: &mut Cx) {
    let Some(cache) = cache() else { return };
    let tie = if cache.directory.mode == Mode::Sync { Tie::Awaited } else { Tie::Orphaned };
    let Some(work) = cx.blocked(|| cache.claim_work()) else { return };
    let still = cx.blocked(siphon_jit::hold_still);
    let thread = cx.thread();
    // SAFETY: every other thread is at a safepoint or in foreign code, and the compiler's is held still. The worker
    // never returns to the outer `Cx`.
    let worker = cx.stop_the_world(|_| unsafe {
        siphon_os::fork_worker(tie, work.lock.as_fd(), WORKER_CPU, || Cx::new(thread).blocked(|| work.run()))
    });
    drop(still);
    if let (Ok(worker), Tie::Awaited) = (worker, tie) {
        cx.blocked(|| worker.wait());
    }
}
