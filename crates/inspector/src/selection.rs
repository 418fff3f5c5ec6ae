//! Which methods are followed.

use siphon_method_area::{Class, Method};
use wildmatch::WildMatch;

/// A comma-separated list of globs over `package.Class` and `package.Class.method`. A plain glob replaces the default,
/// which is the application's classes; one that starts with `+` adds, and one with `-` takes away. The last match wins.
pub struct Selection {
    includes_application: bool,
    rules: Vec<(WildMatch, bool)>,
}

impl Selection {
    pub fn parse(pattern: &str) -> Selection {
        let globs = || pattern.split(',').map(str::trim).filter(|glob| !glob.is_empty());
        let rule = |glob: &str| (WildMatch::new(glob.trim_start_matches(['+', '-'])), !glob.starts_with('-'));
        Selection {
            includes_application: globs().all(|glob| glob.starts_with(['+', '-'])),
            rules: globs().map(rule).collect(),
        }
    }

    pub fn includes(&self, method: &Method) -> bool {
        let class = method.class();
        let by_rule = || self.by_rule(&class.to_string(), &method.name().to_string());
        let verdict = if self.rules.is_empty() { None } else { by_rule() };
        verdict.unwrap_or(self.includes_application && is_application(class))
    }

    fn by_rule(&self, class: &str, method: &str) -> Option<bool> {
        let member = format!("{class}.{method}");
        self.rules.iter().rfind(|(glob, _)| glob.matches(class) || glob.matches(&member)).map(|&(_, verdict)| verdict)
    }
}

/// Whether the class is the program's own: not the JDK's, whichever loader has it, and not spun by the JDK.
pub fn is_application(class: &Class) -> bool {
    let is_jdk_module = |name: &[u8]| name.starts_with(b"java.") || name.starts_with(b"jdk.");
    class.file().is_some()
        && !class.loader().is_trusted()
        && !class.is_hidden()
        && !class.module().name().is_some_and(|name| is_jdk_module(name.0))
        && ![&b"jdk/internal/"[..], b"sun/reflect/", b"com/sun/proxy/"].iter().any(|jdk| class.name().starts_with(jdk))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_glob_replaces_the_default_and_a_signed_one_adjusts_it() {
        assert!(Selection::parse("").includes_application);
        assert!(Selection::parse("+java.util.*,-Hot.sum").includes_application);
        assert!(!Selection::parse("Hot").includes_application);
    }

    #[test]
    fn the_last_match_wins() {
        let selection = Selection::parse("+java.util.*,-*.hashCode");
        assert_eq!(selection.by_rule("java.util.ArrayList", "add"), Some(true));
        assert_eq!(selection.by_rule("java.util.ArrayList", "hashCode"), Some(false));
        assert_eq!(selection.by_rule("java.lang.String", "length"), None);
    }
}
