//! The names under which a library exports a native method (JNI specification, "Resolving Native Method Names").

use std::ffi::CString;
use std::fmt::Write;

use siphon_classfile::Utf8;

/// `None` if the result could be mistaken for an escape: a digit from 0 to 3 would follow an underscore.
fn escape(text: Utf8<'_>) -> Option<String> {
    let mut escaped = String::new();
    for unit in text.utf16() {
        match u8::try_from(unit).unwrap_or(0) {
            b'0'..=b'3' if escaped.is_empty() || escaped.ends_with('_') => return None,
            byte if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            b'/' => escaped.push('_'),
            b'_' => escaped.push_str("_1"),
            b';' => escaped.push_str("_2"),
            b'[' => escaped.push_str("_3"),
            _ => write!(escaped, "_0{unit:04x}").ok()?,
        }
    }
    Some(escaped)
}

/// The short name and then the long one, as far as the method has them.
pub fn symbols(class: Utf8<'_>, name: Utf8<'_>, descriptor: Utf8<'_>) -> Vec<CString> {
    let short = escape(class).zip(escape(name)).map(|(class, name)| format!("Java_{class}_{name}"));
    let parameters = descriptor[1..].split(|&byte| byte == b')').next().map(Utf8).and_then(escape);
    let long = short.as_ref().zip(parameters).map(|(short, parameters)| format!("{short}__{parameters}"));
    short.into_iter().chain(long).filter_map(|symbol| CString::new(symbol).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_and_unicode_are_escaped() {
        let names = symbols("p/A$B".into(), "f_é".into(), "(I[Lq/C;)V".into());
        assert_eq!(names, [c"Java_p_A_00024B_f_1_000e9", c"Java_p_A_00024B_f_1_000e9__I_3Lq_C_2"].map(CString::from));
    }

    #[test]
    fn a_name_that_would_look_like_an_escape_has_no_symbol() {
        assert!(symbols("p/1A".into(), "f".into(), "()V".into()).is_empty());
        assert_eq!(symbols("A".into(), "f".into(), "(Lp/2B;)V".into()), [CString::from(c"Java_A_f")]);
    }
}
