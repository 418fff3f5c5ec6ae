//! Finding the installed JDKs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::Invocation;
use crate::workspace;

/// The feature releases that Siphon supports.
pub const VERSIONS: [u32; 3] = [17, 21, 25];

#[derive(Clone, Debug)]
pub struct Jdk {
    pub version: u32,
    pub home: PathBuf,
}

impl Jdk {
    /// Takes `SIPHON_JDK<version>` if set, else looks in the system's JVM folder and then in the tools folder.
    pub fn find(version: u32) -> Result<Jdk> {
        let variable = format!("SIPHON_JDK{version}");
        if let Some(home) = std::env::var_os(&variable) {
            let home = std::path::absolute(home)?;
            ensure!(is_jdk(&home, version), "{variable} is {}, which is not a JDK {version}", home.display());
            return Ok(Jdk { version, home });
        }
        let mut homes: Vec<_> =
            fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        homes.sort();
        homes.push(workspace::tools().join(format!("jdk{version}/lib/jvm")));
        let home = homes.into_iter().find(|home| is_jdk(home, version));
        let home = home.with_context(|| format!("no JDK {version}: scripts/test installs it, or set {variable}"))?;
        Ok(Jdk { version, home: home.canonicalize()? })
    }

    /// Starts a command line for one of the JDK's own tools, which run on HotSpot.
    pub fn tool(&self, name: &str) -> Invocation {
        self.launch(&self.home.join("bin").join(name))
    }

    /// Starts a command line for a JVM that takes its class library from this JDK.
    pub fn launch(&self, executable: &Path) -> Invocation {
        Invocation::new(executable).env("JAVA_HOME", &self.home).env("LC_ALL", "C.UTF-8").env("SIPHON_CACHE", "off")
    }

    /// The file that tells this build of the JDK from others.
    pub fn release_file(&self) -> PathBuf {
        self.home.join("release")
    }
}

fn is_jdk(home: &Path, version: u32) -> bool {
    let release = fs::read_to_string(home.join("release")).unwrap_or_default();
    feature_release(&release) == Some(version) && home.join("bin/javac").is_file()
}

fn feature_release(release: &str) -> Option<u32> {
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_feature_release() {
        assert_eq!(feature_release("JAVA_VERSION_DATE=\"2025-04-15\"\nJAVA_VERSION=\"17.0.15\"\n"), Some(17));
        assert_eq!(feature_release("JAVA_VERSION=\"25\"\n"), Some(25));
        assert_eq!(feature_release("OS_NAME=\"Linux\"\n"), None);
    }
}
