//! The options that name agents.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use siphon_tooling::jvmti::Agent;

use crate::Installation;

pub const JAVA_AGENT: &[u8] = b"-javaagent:";

/// An agent's library, and what to tell it.
pub struct AgentOption {
    pub library: Vec<u8>,
    pub is_path: bool,
    pub options: Option<Vec<u8>>,
}

impl AgentOption {
    pub fn parse(option: &[u8]) -> Option<AgentOption> {
        if let Some(jar_and_options) = option.strip_prefix(JAVA_AGENT) {
            let options = Some(jar_and_options.into());
            return Some(AgentOption { library: b"instrument".into(), is_path: false, options });
        }
        let (path, legacy) = (option.strip_prefix(b"-agentpath:"), option.strip_prefix(b"-Xrun"));
        let separator = if legacy.is_some() { b':' } else { b'=' };
        let mut parts = path
            .or(legacy)
            .or(option.strip_prefix(b"-agentlib:"))?
            .splitn(2, |&byte| byte == separator)
            .map(<[u8]>::to_vec);
        Some(AgentOption { library: parts.next()?, is_path: path.is_some(), options: parts.next() })
    }

    /// A library that is given by name is the JDK's, or else is left to the dynamic linker to find.
    pub fn locate(&self, installation: &Installation) -> Agent {
        let name = String::from_utf8_lossy(&self.library).into_owned();
        let paths = if self.is_path {
            vec![PathBuf::from(OsStr::from_bytes(&self.library))]
        } else {
            let file = format!("lib{name}.so");
            vec![installation.library(&file), file.into()]
        };
        Agent { name, paths, options: self.options.clone().and_then(|options| CString::new(options).ok()) }
    }
}
