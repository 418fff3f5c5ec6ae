//! `--record`: every step, written as it happens. `docs/recordings.md` describes the format.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use siphon_runtime::Cx;

use crate::state::{Capture, Event, Moment};
use crate::{Error, document};

pub const FORMAT: &str = "siphon-recording";
pub const VERSION: u32 = 1;

const DEFAULT_STEP_LIMIT: u64 = 200_000;
pub const BYTE_LIMIT: usize = 128 << 20;
const OWNER_ONLY: u32 = 0o600;

pub struct Recorder {
    is_open: AtomicBool,
    output: Mutex<Option<Output>>,
}

struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    capture: Capture,
    steps: u64,
    bytes: usize,
    step_limit: u64,
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "html")
}

fn begin(path: &Path) -> io::Result<BufWriter<File>> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(OWNER_ONLY).open(path)?;
    if file.metadata()?.is_file() {
        // A file that existed keeps its mode otherwise.
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
    }
    let mut file = BufWriter::new(file);
    if is_page(path) {
        file.write_all(document::opening().as_bytes())?;
    }
    write!(file, r#"{{"format":"{FORMAT}","version":{VERSION},"steps":["#)?;
    file.flush()?;
    Ok(file)
}

impl Recorder {
    pub fn create(path: &Path, step_limit: Option<u64>, capture: Capture) -> Result<Recorder, Error> {
        let file = begin(path).map_err(|cause| Error::Write { path: path.into(), cause })?;
        let step_limit = step_limit.unwrap_or(DEFAULT_STEP_LIMIT);
        let output =
            Output { path: path.into(), file, capture: capture.with_class_files(), steps: 0, bytes: 0, step_limit };
        Ok(Recorder { is_open: AtomicBool::new(true), output: Mutex::new(Some(output)) })
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    /// Adds a step, and says whether the recording goes on.
    pub fn record(&self, cx: &mut Cx, event: Event) -> bool {
        let thread = cx.thread();
        cx.stop_the_world(|world| {
            let mut guard = self.output.lock();
            let Some(output) = guard.as_mut() else { return };
            let outcome = if output.steps == output.step_limit || output.bytes >= BYTE_LIMIT {
                output.close("limit")
            } else {
                let patch = output.capture.step(world, Moment { thread: Some(thread), event, reason: None });
                match output.append(&document::embeddable(&patch)) {
                    Ok(()) => return,
                    failure => failure,
                }
            };
            output.announce(outcome, "; that is the limit, so the program goes on unrecorded");
            *guard = None;
            self.is_open.store(false, Relaxed);
        });
        self.is_open()
    }

    pub fn finish(&self) {
        if let Some(mut output) = self.output.lock().take() {
            let outcome = output.close("exit");
            output.announce(outcome, if output.steps == 0 { "; no followed method ran" } else { "" });
        }
    }
}

impl Output {
    fn append(&mut self, step: &str) -> io::Result<()> {
        write!(self.file, "{}\n{step}", if self.steps == 0 { "" } else { "," })?;
        self.steps += 1;
        self.bytes += step.len();
        Ok(())
    }

    fn close(&mut self, end: &str) -> io::Result<()> {
        writeln!(self.file, "\n],\"end\":\"{end}\"}}")?;
        if is_page(&self.path) {
            self.file.write_all(document::CLOSING.as_bytes())?;
        }
        self.file.flush()
    }

    fn announce(&self, outcome: io::Result<()>, remark: &str) {
        let message = match outcome {
            Ok(()) => format!("recorded {} steps in {}{remark}", self.steps, self.path.display()),
            Err(cause) => Error::Write { path: self.path.clone(), cause }.to_string(),
        };
        _ = writeln!(io::stderr(), "siphon: {message}");
    }
}
