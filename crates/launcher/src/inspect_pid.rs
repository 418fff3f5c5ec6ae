//! `--inspect-pid`.

use std::ffi::OsStr;

pub fn open(arguments: &[&OsStr]) -> Result<i32, String> {
    let process = match arguments {
        [process] => process.to_str().and_then(|process| process.parse().ok()),
        _ => None,
    };
    let process: u32 = process.ok_or("usage: --inspect-pid PID")?;
    let url = siphon_tooling::attach::ask(process, "Inspector.start");
    let url = url.map_err(|error| format!("cannot inspect process {process}: {error}"))?;
    siphon_inspector::announce(url.trim());
    Ok(0)
}
