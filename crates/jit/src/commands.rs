//! `-XX:CompileCommand`: what to do with the methods that match a pattern.

use siphon_method_area::Method;

#[derive(Default)]
pub struct Commands(Vec<(Command, Pattern)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Exclude,
    CompileOnly,
    DontInline,
    Inline,
    /// Prints the optimised graph.
    Print,
}

/// A class name with dots and a method name. Either may start or end with `*`.
#[derive(Clone, Debug)]
struct Pattern(String, String);

impl Pattern {
    /// Takes `java.lang.String::indexOf` or `java/lang/String.indexOf`.
    fn parse(text: &str) -> Option<Pattern> {
        let (class, method) = text.split_once("::").or_else(|| text.rsplit_once(['.', ',']))?;
        (!class.is_empty() && !method.is_empty()).then(|| Pattern(class.replace('/', "."), method.into()))
    }

    fn matches(&self, class: &str, method: &str) -> bool {
        [(&self.0, class), (&self.1, method)].into_iter().all(|(pattern, name)| {
            match (pattern.starts_with('*'), pattern.trim_matches('*'), pattern.ends_with('*')) {
                (true, part, true) => name.contains(part),
                (true, suffix, false) => name.ends_with(suffix),
                (false, prefix, true) => name.starts_with(prefix),
                (false, whole, false) => name == whole,
            }
        })
    }
}

impl Commands {
    /// A command that cannot be understood is reported and left out, as HotSpot does.
    pub fn parse(texts: &[String]) -> Commands {
        let mut commands = Commands::default();
        for error in texts.iter().filter_map(|text| commands.add(text).err()) {
            eprintln!("siphon: warning: {error}");
        }
        commands
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        let (name, pattern) = text.split_once([',', ' ']).unwrap_or((text, ""));
        let command = match name {
            "quiet" => return Ok(()),
            "exclude" => Command::Exclude,
            "compileonly" => Command::CompileOnly,
            "dontinline" => Command::DontInline,
            "inline" => Command::Inline,
            "print" => Command::Print,
            _ => {
                return Err(format!(
                    "CompileCommand: '{name}' is not exclude, compileonly, dontinline, inline or print"
                ));
            }
        };
        let parsed = Pattern::parse(pattern);
        self.0.push((command, parsed.ok_or(format!("CompileCommand: '{pattern}' is not like package.Class::method"))?));
        Ok(())
    }

    pub fn says(&self, command: Command, method: &Method) -> bool {
        let mut patterns = self.0.iter().filter(|entry| entry.0 == command);
        patterns.any(|(_, pattern)| pattern.matches(&method.class().to_string(), &method.name().to_string()))
    }

    /// Whether the method must stay in the interpreter.
    pub fn excludes(&self, method: &'static Method) -> bool {
        let is_selective = self.0.iter().any(|entry| entry.0 == Command::CompileOnly);
        self.says(Command::Exclude, method)
            || is_selective && !self.says(Command::CompileOnly, method)
            || !siphon_interpreter::may_compile(method)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_take_either_spelling_and_wildcards() {
        let matches = |text| Pattern::parse(text).unwrap().matches("java.lang.String", "indexOf");
        for text in ["java.lang.String::indexOf", "java/lang/String.indexOf", "*String::index*", "*::*", "*lang*::*Of"]
        {
            assert!(matches(text), "{text}");
        }
        for text in ["String::indexOf", "java.lang.String::index", "*.util.*::*"] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn a_bad_command_is_refused() {
        let mut commands = Commands::default();
        assert!(commands.add("exclude,nothing").is_err());
        assert!(commands.add("banish,A::b").is_err());
        assert_eq!(commands.add("exclude,A::b"), Ok(()));
    }
}
