//! Names (JVMS 4.2) and descriptors (JVMS 4.3).

use super::{Checker, Names, Result, require};
use crate::{Utf8, version};

const MAX_DIMENSIONS: usize = 255;

/// Before version 49 a name is a Java identifier. Every character outside ASCII passes for a letter.
fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().copied().all(is_identifier_part)
}

fn is_identifier_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Looks at every byte, so that the loop is vectorised.
fn contains(text: &[u8], is_wanted: impl Fn(u8) -> bool) -> bool {
    text.iter().fold(false, |found, &byte| found | is_wanted(byte))
}

impl Checker<'_, '_> {
    fn is_member_name(&self, name: &[u8]) -> bool {
        if self.since(version::JAVA_5) {
            !name.is_empty() && !contains(name, |byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
        } else {
            is_identifier(name)
        }
    }

    fn is_binary_name(&self, name: &[u8]) -> bool {
        let (Some(&first), Some(&last)) = (name.first(), name.last()) else { return false };
        let has_empty_part = name.iter().zip(&name[1..]).fold(false, |found, (&a, &b)| found | (a == b'/') & (b == a));
        !has_empty_part
            && if self.since(version::JAVA_5) {
                first != b'/' && last != b'/' && !contains(name, |byte| matches!(byte, b'.' | b';' | b'['))
            } else {
                !first.is_ascii_digit() && name.iter().all(|&byte| byte == b'/' || is_identifier_part(byte))
            }
    }

    pub(super) fn check_class_name(&self, name: Utf8<'_>) -> Result {
        let is_legal = match name.0 {
            _ if self.names == Names::Unchecked => true,
            [b'[', ..] => self.is_field_type(name.0)?,
            _ => self.is_binary_name(name.0),
        };
        require!(self, is_legal, "Illegal class name \"{name}\"");
        Ok(())
    }

    pub(super) fn check_field_name(&self, name: Utf8<'_>) -> Result {
        if self.names == Names::Unchecked || self.is_member_name(name.0) {
            return Ok(());
        }
        Err(format!("Illegal field name \"{name}\" in class {}", self.label))
    }

    pub(super) fn check_method_name(&self, name: Utf8<'_>) -> Result {
        let is_ordinary = || self.is_member_name(name.0) && !contains(name.0, |byte| matches!(byte, b'<' | b'>'));
        if self.names == Names::Unchecked || name == "<init>" || name == "<clinit>" || is_ordinary() {
            return Ok(());
        }
        Err(format!("Illegal method name \"{name}\" in class {}", self.label))
    }

    /// What follows the field type that `text` starts with, if it starts with one.
    fn after_field_type<'t>(&self, text: &'t [u8]) -> Result<Option<&'t [u8]>> {
        let dimensions = text.iter().take_while(|&&byte| byte == b'[').count();
        require!(self, dimensions <= MAX_DIMENSIONS, "Array type descriptor has more than 255 dimensions");
        Ok(match &text[dimensions..] {
            [b'Z' | b'B' | b'C' | b'S' | b'I' | b'F' | b'J' | b'D', rest @ ..] => Some(rest),
            [b'L', rest @ ..] => {
                let Some(end) = memchr::memchr(b';', rest) else { return Ok(None) };
                let is_legal = self.is_binary_name(&rest[..end]);
                require!(
                    self,
                    is_legal || !self.since(version::JAVA_5),
                    "Class name is empty or contains illegal character in descriptor"
                );
                is_legal.then(|| &rest[end + 1..])
            }
            _ => None,
        })
    }

    fn is_field_type(&self, text: &[u8]) -> Result<bool> {
        Ok(self.after_field_type(text)?.is_some_and(<[u8]>::is_empty))
    }

    #[cold]
    pub(super) fn illegal_descriptor(&self, kind: &str, name: Utf8<'_>, descriptor: Utf8<'_>) -> String {
        format!("{kind} \"{name}\" in class {} has illegal signature \"{descriptor}\"", self.label)
    }

    pub(super) fn check_field_signature(&self, name: Utf8<'_>, descriptor: Utf8<'_>) -> Result {
        self.check_field_name(name)?;
        if self.is_field_type(descriptor.0)? { Ok(()) } else { Err(self.illegal_descriptor("Field", name, descriptor)) }
    }

    /// Gives the number of slots that the parameters take.
    pub(super) fn check_method_descriptor(&self, name: Utf8<'_>, descriptor: Utf8<'_>) -> Result<usize> {
        let illegal = || self.illegal_descriptor("Method", name, descriptor);
        let mut rest = descriptor.0.strip_prefix(b"(").ok_or_else(illegal)?;
        let mut slots = 0;
        while let Some(after) = self.after_field_type(rest)? {
            slots += if matches!(rest[0], b'J' | b'D') { 2 } else { 1 };
            rest = after;
        }
        let result = rest.strip_prefix(b")").ok_or_else(illegal)?;
        if result == b"V" || self.is_field_type(result)? { Ok(slots) } else { Err(illegal()) }
    }

    /// JVMS 2.9: initialisation methods return nothing, and that of a class takes nothing.
    pub(super) fn check_initializer_descriptor(&self, name: Utf8<'_>, descriptor: Utf8<'_>) -> Result {
        let is_legal = match name.0 {
            b"<clinit>" if self.since(version::JAVA_7) => descriptor == "()V",
            [b'<', ..] => descriptor.ends_with(b"V"),
            _ => true,
        };
        if is_legal { Ok(()) } else { Err(self.illegal_descriptor("Method", name, descriptor)) }
    }
}
