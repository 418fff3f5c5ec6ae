//! The inspector's part of the command line.

use std::env;
use std::path::PathBuf;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{option}: expected {expected}")]
pub struct OptionError {
    option: String,
    expected: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The port to serve on; zero for any that is free.
    pub(crate) inspect: Option<u16>,
    pub(crate) record: Option<PathBuf>,
    pub(crate) record_limit: Option<u64>,
    pub(crate) trace: bool,
    pub(crate) pattern: String,
    pub(crate) source_path: Vec<PathBuf>,
}

impl Options {
    /// Takes `option` if it is one of the inspector's, and says whether it was.
    pub fn accept(&mut self, option: &str) -> Result<bool, OptionError> {
        let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        let wrong = |expected| OptionError { option: option.into(), expected };
        let required = |expected| value.filter(|value| !value.is_empty()).ok_or(wrong(expected));
        match name {
            "--inspect" => self.inspect = Some(value.unwrap_or("0").parse().map_err(|_| wrong("a port number"))?),
            "--record" => {
                let file = value.filter(|file| file.ends_with(".html") || file.ends_with(".json"));
                self.record = Some(file.ok_or(wrong("--record=FILE.html or --record=FILE.json"))?.into());
            }
            "--record-limit" => {
                let steps = value.and_then(|steps| steps.parse().ok()).filter(|&steps| steps > 0);
                self.record_limit = Some(steps.ok_or(wrong("a number of steps"))?);
            }
            "--trace" => {
                self.trace = true;
                self.pattern.extend(value.into_iter().flat_map(|pattern| [pattern, ","]));
            }
            "--follow" => self.pattern.extend([required("--follow=PATTERN")?, ","]),
            "--sources" => self.source_path.extend(env::split_paths(required("--sources=PATH")?)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn is_on(&self) -> bool {
        self.inspect.is_some() || self.record.is_some() || self.trace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_options_are_left_alone() {
        let mut options = Options::default();
        assert!(!options.accept("--inspector").unwrap() && !options.accept("-Dtrace=1").unwrap());
        assert!(!options.is_on());
    }

    #[test]
    fn a_wrong_value_is_named() {
        let error = |option| Options::default().accept(option).unwrap_err().to_string();
        assert_eq!(error("--inspect=99999"), "--inspect=99999: expected a port number");
        assert_eq!(error("--record=a.txt"), "--record=a.txt: expected --record=FILE.html or --record=FILE.json");
    }
}
