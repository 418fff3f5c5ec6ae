//! Machine code that comes from a file.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

/// Puts a private, writable and executable view of `file`, from `offset` on, in the place of `range`.
///
/// # Safety
/// `range` must be whole pages that the caller has reserved and not used.
pub unsafe fn map_code(range: Range<usize>, file: &File, offset: usize) -> io::Result<()> {
    let (protection, flags) =
        (libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC, libc::MAP_PRIVATE | libc::MAP_FIXED);
    // SAFETY: the caller gives up what was there.
    let start =
        unsafe { libc::mmap(range.start as *mut _, range.len(), protection, flags, file.as_raw_fd(), offset as _) };
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
}
